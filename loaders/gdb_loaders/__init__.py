"""Data in and out: Neo4j, files and NetworkX."""
