"""Graphs that are already in memory."""

from typing import Any, Protocol, runtime_checkable

from gdb_procedures.densest.source import MemorySource, NeighbourSource
from gdb_procedures.errors import InputError
from gdb_procedures.graph import EdgeList, Graph
from gdb_procedures.progress import Progress


def edge_list(graph: Any) -> EdgeList:
    """The edges of a `Graph`, or of a NetworkX graph of any class, with their direction."""
    if isinstance(graph, Graph):
        return EdgeList(graph.ids, graph.edge_indices())
    import networkx

    if not isinstance(graph, networkx.Graph):
        raise InputError(
            f"Expected a Neo4j selection, a gx.Graph or a NetworkX graph, not a {type(graph).__name__}. "
            "gx.read_graph reads a file, and gx.Graph.from_edges takes an array."
        )
    return EdgeList.from_pairs(graph.edges(), graph.nodes)


@runtime_checkable
class GraphSource(Protocol):
    """Where a procedure gets its graph: whole, or a neighbourhood at a time."""

    def load(self, *, progress: Progress) -> Graph: ...

    def neighbour_source(self, *, progress: Progress) -> NeighbourSource: ...


class _InMemory:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def load(self, *, progress: Progress) -> Graph:
        return self._graph

    def neighbour_source(self, *, progress: Progress) -> NeighbourSource:
        return MemorySource(self._graph)


def as_source(graph: Any) -> GraphSource:
    """A `Graph`, a NetworkX graph or a database selection as a source."""
    if isinstance(graph, Graph):
        return _InMemory(graph)
    return graph if isinstance(graph, GraphSource) else _InMemory(edge_list(graph).to_graph())
