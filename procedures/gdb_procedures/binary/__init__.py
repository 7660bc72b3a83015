"""Polynomial programs over a yes or no for each node."""
