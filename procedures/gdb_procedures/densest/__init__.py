"""The anchored densest subgraph, found exactly by reading only around the reference nodes."""
