"""The Cypher plugin: a thin Java shell, and the Python worker that does its work."""
