"""Minimum dominating sets, as set covers with a row and a column for each node."""
