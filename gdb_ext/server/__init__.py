"""A real Neo4j Community server on the loopback interface, for a user who has only Python."""
