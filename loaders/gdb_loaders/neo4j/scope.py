"""Which nodes and relationships a selection means, checked against what the database has."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from gdb_loaders.neo4j.access import Access, Field, Index
from gdb_loaders.neo4j.bolt import Bolt, RequestError
from gdb_loaders.neo4j.cypher import OWN_LABELS, any_of, quote
from gdb_procedures.errors import InputError, WriteRefusedError, suggestion


@dataclass(frozen=True)
class Scope:
    """Nodes with any of the labels and relationships of any of the types, or what a query returns."""

    labels: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    key: str | None = None
    query: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        node_labels: str | Iterable[str] | None,
        relationship_types: str | Iterable[str] | None,
        key: str | None,
        query: str | None,
        parameters: Mapping[str, Any] | None,
    ) -> Self:
        labels, types = (
            (given,) if isinstance(given, str) else tuple(sorted(set(given or ()), key=str))
            for given in (node_labels, relationship_types)
        )
        return cls(labels, types, key, query, dict(parameters or {}))

    def __post_init__(self) -> None:
        if self.query is not None and (self.labels or self.types):
            raise InputError("Select by labels and types or by a query, not both.")
        if self.parameters and self.query is None:
            raise InputError("Parameters need a query.")
        if own := set(self.labels) & set(OWN_LABELS):
            raise InputError(f"{min(own)} nodes are gdb-ext's own records, and cannot be selected.")
        any_of([*self.labels, *self.types, *([] if self.key is None else [self.key])])

    @property
    def identity(self) -> str:
        """The same text for the same selection. The key names nodes but selects none, so it is left out."""
        if self.query is None:
            chosen: dict[str, Any] = {"nodeLabels": self.labels, "relationshipTypes": self.types}
        else:
            chosen = {"query": self.query.strip(), "parameters": dict(self.parameters)}
        return json.dumps(chosen, sort_keys=True, ensure_ascii=False, default=str)

    @classmethod
    def from_identity(cls, identity: str, key: str | None) -> Self:
        chosen = json.loads(identity)
        labels, types, query = map(chosen.get, ("nodeLabels", "relationshipTypes", "query"))
        return cls.of(labels, types, key, query, chosen.get("parameters"))

    def holds(self, node: str) -> str:
        """A predicate: the node bound to this variable is selected."""
        return f"{node}{any_of(self.labels)}" if self.labels else f"NOT {node}{any_of(OWN_LABELS)}"

    @property
    def name_field(self) -> Field:
        """The user's identifier of a node."""
        return Field("elementId") if self.key is None else Field("property", self.key)

    def degree_counts(self) -> list[str]:
        """Queries, answered from statistics, whose sum bounds the selected relationships from above."""
        starts = [any_of([label]) for label in self.labels] or [""]
        return [f"MATCH ({start})-[r{any_of(self.types)}]->() RETURN count(r)" for start in starts]


def node_indexes(bolt: Bolt) -> list[Index]:
    """The indexes that can find a node by one property. A user who may not list them is taken to have none."""
    try:
        rows = bolt.read(
            "SHOW RANGE INDEXES YIELD entityType, labelsOrTypes, properties, owningConstraint "
            "WHERE entityType = 'NODE' AND size(properties) = 1 "
            "RETURN labelsOrTypes[0], properties[0], owningConstraint IS NOT NULL"
        )
    except RequestError as error:
        if not error.code.endswith("Forbidden"):
            raise
        return []
    return [Index(*row) for row in rows]


def guard_property(scope: Scope, indexes: Sequence[Index]) -> str | None:
    """The property that shows whether an id still means the same node: the key, or one that is unique."""
    if scope.key is not None or not scope.labels:
        return scope.key
    unique = [{index.property for index in indexes if index.unique and index.label == label} for label in scope.labels]
    return min(set.intersection(*unique), default=None)


def check_writable(names: Sequence[str], keys: Sequence[str | None], read: Sequence[str]) -> None:
    for name in names:
        quote(name)
        if name in keys:
            raise WriteRefusedError(f"{name!r} is the key that identifies the nodes, so it cannot be written.")
        if name in read:
            raise InputError(f"{name!r} is an input of this run, so the answer needs another property.")
    if len(set(names)) < len(names):
        raise InputError("Each written property needs a name of its own.")


def index_advice(scope: Scope, indexes: Sequence[Index]) -> list[str]:
    """What keeps nodes from being found by their key quickly, with the remedy."""
    if (key := scope.key) is None:
        return []
    if not scope.labels:
        return [f"Without a label, finding nodes by {key!r} scans the database. Select by label."]
    return [
        f"Finding nodes by {key!r} scans every {label} node, as it has no index. "
        f"Run: CREATE INDEX FOR (n:{quote(label)}) ON (n.{quote(key)})"
        for label in scope.labels
        if not any(index[:2] == (label, key) for index in indexes)
    ]


def sample_key(access: Access, scope: Scope) -> Any:
    """The key of any one selected node, to learn its type; None if there is none."""
    name = scope.name_field.of("n")
    rows = access.read(f"MATCH (n) WHERE {scope.holds('n')} AND {name} IS NOT NULL RETURN {name} LIMIT 1")
    return rows[0][0] if rows else None


def check_names(access: Access, scope: Scope, properties: Sequence[str] = (), labels: Sequence[str] = ()) -> None:
    """A misspelt name would otherwise select nothing, and give a confident wrong answer."""
    wanted = ([*scope.labels, *labels], scope.types, [*properties, *([] if scope.key is None else [scope.key])])
    for kind, names, present in zip(("label", "relationship type", "property"), wanted, access.names(), strict=True):
        for name in names:
            if name not in present:
                raise InputError(f"The database has no {kind} {name!r}.{suggestion(name, present)}")
