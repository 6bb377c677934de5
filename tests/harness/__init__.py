"""Real servers on loopback, for the black-box tests, the demo and the benchmarks."""
