"""The algorithms: arrays in, result out. Nothing here knows of Neo4j or the terminal."""
