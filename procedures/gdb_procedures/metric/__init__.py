"""Metric bases, as set covers whose rows, the unresolved pairs of nodes, are found as they are needed."""
