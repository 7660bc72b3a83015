"""A simple graph in compressed sparse rows."""

from array import array
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from gdb_procedures.arrays import Array, Bools, Floats, Ints, Longs, Numbering, distinct, offsets, run_starts
from gdb_procedures.errors import InputError, LimitError, UnknownNodeError, listed
from gdb_procedures.ids import id_array, id_order, parse_ids
from gdb_procedures.results import Origin
from gdb_procedures.values import as_numbers

MAX_NODES = 500_000_000
#: What a row of terms can have.
TERM_COLUMNS = ("nodes", "without", "coefficient", "group")
_CHUNK = 2**18


class EdgeData(NamedTuple):
    """Values on edges as they were given, with their repeats: two rows of node numbers, and columns by name."""

    ends: Array
    columns: Mapping[str, Array]


class EdgeList(NamedTuple):
    """Edges as they were given, with their direction and repeats: distinct ids, and two rows that index them."""

    ids: Array
    ends: Array
    #: False where the source says that the order of an edge's ends means nothing.
    directed: bool = True
    #: Values for each edge, and for each node.
    columns: Mapping[str, Array] = {}
    properties: Mapping[str, Array] = {}
    labels: Mapping[str, Bools] = {}

    @classmethod
    def from_pairs(cls, edges: Iterable[Sequence[Hashable]] | Array, nodes: Iterable[Hashable] = ()) -> Self:
        ends, extra = _flat_ends(edges), id_array(nodes)
        if ends.dtype != object and extra.dtype != object:
            ids = distinct(np.concatenate([ends, extra]))
            return cls(ids, Numbering(ids).of(ends).reshape(-1, 2).T)
        first_seen: dict[Hashable, int] = {}
        try:
            numbers = [first_seen.setdefault(node, len(first_seen)) for node in (*ends.tolist(), *extra.tolist())]
        except TypeError as error:
            raise InputError(f"Node ids must be hashable: {error}.") from None
        if any(node is None or node != node for node in first_seen):
            raise InputError("An edge has a missing end (None or NaN).")
        return cls(id_array(first_seen), np.array(numbers[: len(ends)], np.int64).reshape(-1, 2).T)

    def to_graph(self) -> Graph:
        data = EdgeData(self.ends, self.columns) if self.columns else None
        graph = Graph.from_pages(self.ids, [self.ends], None, self.properties, self.labels, data)
        return graph if self.directed else replace(graph, outgoing=None)


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Nodes are numbered in the order of their `ids`, and each one's neighbours are sorted and distinct.

    Two graphs with the same ids and edges are therefore equal array for array, wherever they came from.
    """

    ids: Array
    indptr: Longs
    indices: Ints
    #: How many relationships of the input repeated a pair of nodes, and how many joined a node to itself.
    parallel_edges: int = 0
    self_loops: int = 0
    origin: Origin | None = None
    #: For each entry of `indices`, whether an edge points to that neighbour. None if edges have no direction.
    outgoing: Bools | None = None
    #: The node properties and labels that were loaded, with an entry for each node.
    properties: Mapping[str, Array] = field(default_factory=dict)
    labels: Mapping[str, Bools] = field(default_factory=dict)
    edge_data: EdgeData | None = None
    #: For each query of terms that was run with the load, its columns, with nodes as their ids.
    answers: Mapping[str, Mapping[str, list[Any]]] = field(default_factory=dict)

    @classmethod
    def from_edges(
        cls, edges: Iterable[Sequence[Hashable]] | Array, nodes: Iterable[Hashable] = (), **columns: Iterable[Any]
    ) -> Graph:
        """A graph from an array of shape (m, 2) or from pairs of ids. `nodes` adds nodes without edges.

        Other keywords give a value for each edge, as in `weight=[2, 0.5]`.
        """
        given = EdgeList.from_pairs(edges, nodes)
        values = {
            name: np.array(each) if hasattr(each, "dtype") else np.fromiter(each, object)
            for name, each in columns.items()
        }
        if wrong := [name for name, column in values.items() if column.shape != given.ends.shape[1:]]:
            raise InputError(f"{wrong[0]} needs one value for each of the {given.ends.shape[1]:,} edges.")
        return given._replace(columns=values).to_graph()

    @classmethod
    def from_pages(
        cls,
        ids: Array,
        pages: list[Array],
        origin: Origin | None = None,
        properties: Mapping[str, Array] = {},
        labels: Mapping[str, Bools] = {},
        edge_data: EdgeData | None = None,
    ) -> Self:
        """A graph from distinct `ids` in any order and pages of shape (2, k) that index them.

        The list is emptied as it is read, so that the edges are never held three times.
        """
        if len(ids) > MAX_NODES:
            raise LimitError(f"The graph has {len(ids):,} nodes; the limit is {MAX_NODES:,}.")
        order = id_order(ids)
        rank = np.empty(len(ids), np.int64)
        rank[order] = np.arange(len(ids))
        given = sum(page.shape[1] for page in pages)
        pairs, filled = np.empty(2 * given, np.int64), 0
        while pages:
            tails, heads = rank[pages.pop()]
            proper = tails != heads
            for backward, (own, other) in enumerate(((tails, heads), (heads, tails))):
                packed = (own << 32 | other << 1 | backward)[proper]
                pairs[filled : filled + len(packed)] = packed
                filled += len(packed)
        pairs[:filled].sort()
        starts = np.searchsorted(pairs[:filled], np.arange(len(ids) + 1) << 32)
        edge_data = edge_data and edge_data._replace(ends=rank[edge_data.ends].astype(np.int32))
        del rank
        heads = _low_halves(pairs, filled)
        outgoing = heads.astype(np.uint8) & 1 == 0  # Of an edge's repeats, a forward one sorts first.
        heads >>= 1
        first = run_starts(heads)
        first[starts[starts < filled]] = True
        repeats = np.flatnonzero(~first)
        heads, outgoing = _compacted(heads, first), _compacted(outgoing, first)
        del first
        starts -= np.searchsorted(repeats, starts)
        origin = origin and origin.take(order)
        return cls(
            ids[order] if origin is None else origin.names,
            starts,
            heads,
            parallel_edges=len(repeats) // 2,
            self_loops=given - filled // 2,
            origin=origin,
            outgoing=outgoing,
            properties={name: values[order] for name, values in properties.items()},
            labels={name: values[order] for name, values in labels.items()},
            edge_data=edge_data,
        )

    @property
    def node_count(self) -> int:
        return len(self.ids)

    @property
    def edge_count(self) -> int:
        return len(self.indices) // 2

    def degrees(self) -> Longs:
        return np.diff(self.indptr)

    def edge_indices(self, *, directed: bool = False) -> Array:
        """Each edge once, as two rows of node numbers; or, if `directed`, once for each way that it points."""
        tails = np.repeat(np.arange(self.node_count, dtype=np.int32), self.degrees())
        once = self.outgoing if directed and self.outgoing is not None else tails < self.indices
        return np.stack([tails[once], self.indices[once]])

    def weights(self, name: str | None) -> Floats:
        """For each of `edge_indices()`, the sum of a column over its parallel edges; or 1, without a name."""
        if name is None or not self.edge_count:
            return np.ones(self.edge_count)
        ends, columns = self.edge_data or (self.indices, {})
        known = (
            name if name in columns else next((each for each in columns if each.casefold() == name.casefold()), None)
        )
        if known is None:
            remedy = (
                f"They have {listed(list(columns), 12)}."
                if columns
                else f"Add it to the file, or from Neo4j use load(weight={name!r})."
            )
            raise InputError(f"The edges of this graph have no {name!r}. {remedy}")
        proper = ends[0] != ends[1]
        ends = np.sort(ends[:, proper], 0).astype(np.int64)
        values = as_numbers(
            columns[known][proper],
            f"weight {name!r} of each edge",
            lambda i: f"The edge {tuple(self.ids[ends[:, i]].tolist())}",
        )
        place = np.unique(ends[0] << 32 | ends[1], return_inverse=True)[1]
        order = np.argsort(values) if self.parallel_edges else slice(None)  # Sums of floats depend on their order.
        return np.asarray(np.bincount(place[order], values[order]), np.float64)

    def induced(self, inside: Bools) -> Graph:
        """Whole components of the graph, without properties, labels or origin."""
        entries, place = inside.repeat(self.degrees()), (np.cumsum(inside) - 1).astype(np.int32)
        outgoing = None if self.outgoing is None else self.outgoing[entries]
        indptr = offsets(self.degrees()[inside])
        return Graph(self.ids[inside], indptr, place[self.indices[entries]], outgoing=outgoing)

    def locate(self, nodes: Sequence[Hashable]) -> Longs:
        """The number of each of the user's nodes."""
        if self.ids.dtype != object and self.node_count:
            with suppress(TypeError, OverflowError):
                wanted = np.frombuffer(array("q", nodes), np.int64)  # type: ignore[type-var]
                found = wanted - self.ids[0] if self._consecutive else self.ids.searchsorted(wanted)
                if self.ids.take(found, mode="clip").tobytes() == wanted.tobytes():
                    return found
        if unknown := [node for node in nodes if not isinstance(node, Hashable) or node not in self._numbers]:
            raise UnknownNodeError(unknown)
        return np.array([self._numbers[node] for node in nodes], np.int64)

    def mask(self, nodes: Sequence[Hashable]) -> Bools:
        """True at the user's nodes."""
        marked = np.zeros(self.node_count, np.bool_)
        marked[self.locate(nodes)] = True
        return marked

    def identify(self, numbers: Array) -> tuple[list[Any], Origin | None]:
        """The user's ids of some nodes in canonical order, and where they live if they came from Neo4j."""
        numbers = numbers.copy()
        numbers.sort()
        return self.ids[numbers].tolist(), self.origin and self.origin.take(numbers)

    def parse_ids(self, texts: Sequence[str]) -> list[Hashable]:
        """Ids that were typed as text, in the type of this graph's ids."""
        return parse_ids(texts, self.ids.item(0) if self.node_count else "")

    @cached_property
    def _consecutive(self) -> bool:
        return bool(self.ids.item(-1) - self.ids.item(0) == self.node_count - 1)

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return dict(zip(self.ids.tolist(), range(self.node_count), strict=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in ("ids", "indptr", "indices")
        )

    def __repr__(self) -> str:
        return f"Graph({self.node_count:,} nodes, {self.edge_count:,} edges)"


def _low_halves(values: Longs, count: int) -> Ints:
    """The low 32 bits of the first values, in the memory that they took. The other half is given back."""
    for start in range(0, count, _CHUNK):
        stop = min(start + _CHUNK, count)
        values.view(np.int32)[start:stop] = values[start:stop].astype(np.int32)
    values.resize((count + 1) // 2, refcheck=False)
    return values.view(np.int32)[:count]


def _compacted(values: Array, keep: Bools) -> Array:
    """`values[keep]`, in place unless that would leave much of the memory unused."""
    if 8 * keep.sum() < 7 * len(keep):
        return values[keep]
    size = 0
    for start in range(0, len(keep), _CHUNK):
        kept = values[start : start + _CHUNK][keep[start : start + _CHUNK]]
        values[size : size + len(kept)] = kept
        size += len(kept)
    return values[:size]


def _flat_ends(edges: Iterable[Sequence[Hashable]] | Array) -> Array:
    if hasattr(edges, "__array__"):
        table = np.asarray(edges)
        if table.size and (table.ndim != 2 or table.shape[1] != 2):
            raise InputError(f"Edges must have shape (m, 2), not {table.shape}.")
        if table.dtype.kind in "iu" and np.can_cast(table.dtype, np.int64):
            return table.astype(np.int64, copy=False).ravel()
        return id_array(table.ravel())
    try:
        return id_array([node for tail, head in edges for node in (tail, head)])
    except TypeError, ValueError:
        raise InputError("Each edge must be a pair of node ids.") from None
