"""The user's node identifiers, held in one canonical order so that no answer depends on load order."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from gdb_procedures.arrays import Array, Longs


def id_array(ids: Iterable[Hashable]) -> Array:
    """Identifiers as int64 if all are integers that fit, and otherwise as Python objects."""
    values = ids.tolist() if isinstance(ids, np.ndarray) else list(ids)
    if all(issubclass(kind, Integral) and not issubclass(kind, bool) for kind in set(map(type, values))):
        try:
            return np.array(values, np.int64)
        except OverflowError:
            pass
    return np.fromiter(values, object, len(values))


def id_order(ids: Array) -> Longs:
    """The permutation that puts identifiers in canonical order: their natural one, where they have one."""
    if ids.dtype != object:
        return np.argsort(ids, kind="stable")
    values: list[Any] = ids.tolist()
    if set(map(type, values)) != {str}:
        values = [_sort_key(value) for value in values]
    return np.array(sorted(range(len(values)), key=values.__getitem__), np.int64)


def _sort_key(value: object) -> tuple[int, Any]:
    if isinstance(value, int | float):
        return 0, value
    if isinstance(value, str):
        return 1, value
    if isinstance(value, tuple):
        return 2, [_sort_key(part) for part in value]
    if isinstance(value, frozenset):
        return 3, sorted(map(_sort_key, value))
    return 4, repr(value)


def parse_ids(texts: Sequence[str], like: object) -> list[Hashable]:
    """Identifiers typed on a command line, given the type of the identifier `like`."""

    def parse(text: str) -> Hashable:
        try:
            return type(like)(text) if isinstance(like, int | float) else text
        except ValueError:
            return text

    return [parse(text) for text in texts]
