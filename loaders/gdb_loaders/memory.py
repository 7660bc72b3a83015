"""Graphs that are already in memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from gdb_procedures.densest.source import MemorySource, NeighbourSource
from gdb_procedures.errors import InputError
from gdb_procedures.graph import EdgeList, Graph
from gdb_procedures.progress import Progress


def edge_list(graph: Any) -> EdgeList:
    """The edges of a `Graph`, or of a NetworkX graph of any class, with their direction."""
    if isinstance(graph, Graph):
        return EdgeList(graph.ids, graph.edge_indices(directed=True), graph.outgoing is not None)
    import networkx

    if not isinstance(graph, networkx.Graph):
        raise InputError(
            f"Expected a Neo4j selection, a gx.Graph or a NetworkX graph, not a {type(graph).__name__}. "
            "gx.read_graph reads a file, and gx.Graph.from_edges takes an array."
        )
    return EdgeList.from_pairs(graph.edges(), graph.nodes)._replace(directed=graph.is_directed())


@runtime_checkable
class GraphSource(Protocol):
    """Where a procedure gets its graph: whole, or a neighbourhood at a time."""

    def load(
        self, *, properties: Sequence[str], labels: Sequence[str], optional: Sequence[str] = (), progress: Progress
    ) -> Graph: ...

    def neighbour_source(self, *, progress: Progress) -> NeighbourSource: ...


class _InMemory:
    def __init__(self, graph: Graph, attributes: Any = None) -> None:
        self._graph, self._attributes = graph, attributes

    def load(
        self, *, properties: Sequence[str], labels: Sequence[str], optional: Sequence[str] = (), progress: Progress
    ) -> Graph:
        """NetworkX's node attributes are the properties. The attribute `labels` or `label` holds the labels."""
        properties = [*properties, *optional]
        if self._attributes is None or not (properties or labels):
            return self._graph
        nodes = [self._attributes[node] for node in self._graph.ids.tolist()]
        held = [node.get("labels", node.get("label")) for node in nodes]
        held = [own if isinstance(own, list | tuple | set | frozenset) else (own,) for own in held]
        return replace(
            self._graph,
            properties={name: np.fromiter((node.get(name) for node in nodes), object) for name in properties},
            labels={name: np.fromiter((name in own for own in held), np.bool_) for name in labels},
        )

    def neighbour_source(self, *, progress: Progress) -> NeighbourSource:
        return MemorySource(self._graph)


def as_source(graph: Any) -> GraphSource:
    """A `Graph`, a NetworkX graph or a database selection as a source."""
    if isinstance(graph, Graph):
        return _InMemory(graph)
    return graph if isinstance(graph, GraphSource) else _InMemory(edge_list(graph).to_graph(), graph.nodes)
