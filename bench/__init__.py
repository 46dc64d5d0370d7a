"""Side-by-side measurements. docs/benchmarks.md holds the method and the current figures."""
