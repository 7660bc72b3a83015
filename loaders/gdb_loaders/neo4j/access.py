"""What a selection needs from a database. Bolt provides it, and so does the transaction of a Cypher caller."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple, Protocol

from gdb_loaders.neo4j.cypher import quote
lazy from gdb_loaders.neo4j.scope import Scope
lazy from gdb_loaders.writeback import WritePlan, WriteSummary
lazy from gdb_procedures.arrays import Array, Longs
lazy from gdb_procedures.progress import Progress


class Field(NamedTuple):
    """Something to read of a node. An absent property or label reads as None."""

    kind: Literal["elementId", "property", "label"]
    name: str = ""

    def of(self, node: str) -> str:
        """A Cypher expression."""
        if self.kind == "elementId":
            return f"elementId({node})"
        return f"{node}{'.' if self.kind == 'property' else ':'}{quote(self.name)}"


class Index(NamedTuple):
    label: str
    property: str
    unique: bool


class Explanation(NamedTuple):
    read_only: bool
    columns: Sequence[str]
    #: The GQL code and the text of each notice.
    notices: Sequence[Sequence[str]]


class Access(Protocol):
    #: The same for the same store, whatever address reached it.
    store_id: str

    def read(self, query: str, /, **parameters: Any) -> Sequence[Sequence[Any]]:
        """The rows of a short query."""

    def stamp(self, *, write: bool = False) -> frozenset[str]:
        """While it stays the same, no node id has changed its meaning."""

    def ids_pinned(self, *, write: bool = False) -> AbstractContextManager[object]:
        """No node id is reused within this block."""

    def names(self) -> Sequence[Sequence[str]]:
        """The labels, the relationship types and the property keys."""

    def indexes(self) -> list[Index]: ...

    def explain(self, query: str, parameters: Mapping[str, Any]) -> Explanation:
        """Plan a query without running it."""

    def pairs(self, rows: str, parameters: Mapping[str, Any]) -> Iterator[Array]:
        """The integers that some clauses bind as `source` and `target`, in pages of shape (2, k)."""

    def nodes(self, scope: Scope) -> Longs:
        """The sorted ids of the selected nodes."""

    def columns(
        self, scope: Scope, handles: Longs, fields: Sequence[Field], progress: Progress
    ) -> tuple[Longs, list[list[Any]]]:
        """Those of some selected nodes that are still there, and their values of each field."""

    def edges(self, scope: Scope, handles: Longs, progress: Progress) -> Iterator[Array]:
        """Pages of shape (2, k) that hold, once each, at least the selected relationships between these nodes."""

    def around(
        self, scope: Scope, handles: Longs, fields: Sequence[Field], limit: int
    ) -> tuple[list[list[Any]], Longs, Longs]:
        """The nodes' fields, and the far ends of up to `limit` relationships of each: how many, and their ids."""

    def commit(self, scope: Scope, name: str, plan: Callable[..., WritePlan], progress: Progress) -> WriteSummary:
        """Plan and make a write under the property's lock."""
