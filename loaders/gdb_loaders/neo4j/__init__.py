"""Neo4j over Bolt: select a graph, stream it or expand it lazily, and write results back."""
