"""Keys as read from nodes, and the moment at which they were read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gdb_loaders.neo4j.scope import Scope
from gdb_procedures.arrays import Array, Longs, distinct
from gdb_procedures.errors import InputError, listed
from gdb_procedures.ids import id_array

KEY_TYPES = {int, str, float}


@dataclass(eq=False)
class Snapshot:
    """What write-back needs to know of a read: where it was made, and when."""

    store_id: str
    selection: str
    guard_property: str | None
    #: The database's stamp before the read, and the node ids that were valid then.
    stamp: frozenset[str] | None
    handles: Longs


def checked_keys(scope: Scope, keys: Sequence[Any]) -> Array:
    """The keys as an array, unless one is missing, repeated or of a type that cannot name a node."""
    kinds = set(map(type, keys))
    if type(None) in kinds:
        raise InputError(
            f"{keys.count(None):,} of the selected nodes have no {scope.key!r}. "
            "Set it on them, choose another key, or select by label."
        )
    if odd := kinds - KEY_TYPES:
        raise InputError(f"The key {scope.key!r} must hold text or numbers, not a {odd.pop().__name__}.")
    ids = id_array(keys)
    if len(set(keys) if ids.dtype == object else distinct(ids)) < len(ids):
        repeated = [key for key, count in Counter(keys).items() if count > 1]
        raise InputError(f"The key {scope.key!r} is not unique: more than one node has {listed(repeated)}.")
    return ids


def guard_array(values: Sequence[Any]) -> Array:
    """Values of a unique property. One that a record could not hold counts as missing."""
    return id_array(value if type(value) in KEY_TYPES else None for value in values)
