"""Benchmarks, each beside its baseline in one run. See docs/benchmarks.md."""
