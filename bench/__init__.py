"""Benchmarks: dlo beside its baselines, in one run. Each module of `measures` is one measure."""
