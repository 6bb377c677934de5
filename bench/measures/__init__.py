"""One module per measure. Its `measure(bench)` yields results, and is found by itself."""
