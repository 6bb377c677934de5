"""One module per measure. Its `measure(bench)` yields comparisons, and is found by itself."""
