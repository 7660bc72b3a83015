"""Graphs that are already in memory."""

from typing import Any

from gdb_procedures.errors import InputError
from gdb_procedures.graph import EdgeList, Graph


def edge_list(graph: Any) -> EdgeList:
    """The edges of a `Graph`, or of a NetworkX graph of any class, with their direction."""
    if isinstance(graph, EdgeList):
        return graph
    if isinstance(graph, Graph):
        return EdgeList(graph.ids, graph.edge_indices())
    import networkx

    if not isinstance(graph, networkx.Graph):
        raise InputError(
            f"Expected a Neo4j selection, a gx.Graph or a NetworkX graph, not a {type(graph).__name__}. "
            "gx.read_graph reads a file, and gx.Graph.from_edges takes an array."
        )
    return EdgeList.from_pairs(graph.edges(), graph.nodes)


def as_graph(graph: Any) -> Graph:
    return graph if isinstance(graph, Graph) else edge_list(graph).to_graph()
