"""The record of a written property, as a `:GdbExtResult` node stores it."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import msgpack
import numpy as np

from gdb_procedures.arrays import Array, Bools, Longs
from gdb_procedures.errors import WriteRefusedError
from gdb_procedures.ids import id_array

FORMAT_VERSION = 1


class Members(NamedTuple):
    """Node ids, each with the value of `guard_property` that shows it is still the same node."""

    handles: Longs
    guard_property: str | None = None
    guards: Array | None = None
    #: A checksum of the value that each was given, or None if that was `true`.
    digests: Longs | None = None

    def take(self, which: Bools | slice) -> Members:
        guards, sums = (None if column is None else column[which] for column in (self.guards, self.digests))
        return Members(self.handles[which], self.guard_property, guards, sums)

    def hold(self, values: Array) -> Bools:
        """Which of the values are those that these members were given."""
        if self.digests is None:
            return np.fromiter((value is True for value in values), np.bool_, len(values))
        return np.equal(digests(values), self.digests)


def digests(values: Array) -> Longs:
    """Numbers, text and lists of them come back from Neo4j as they were sent, and so give the same checksum."""
    return np.fromiter((zlib.crc32(ascii(value).encode()) for value in values), np.int64, len(values))


def _packed(column: Array | None) -> Any:
    """Integers as the bytes of their differences, which wrap around and are mostly small."""
    if column is None:
        return None
    return column.tolist() if column.dtype == object else np.diff(column, prepend=0).astype("<i8").tobytes()


def _unpacked(column: Any) -> Any:
    if isinstance(column, bytes):
        return np.cumsum(np.frombuffer(column, "<i8"))
    return None if column is None else id_array(column)


@dataclass(frozen=True)
class Record:
    property: str
    selection: str
    #: The nodes that may hold a value. An incomplete write lists the former members and the new ones apart.
    members: tuple[Members, ...]
    complete: bool
    #: What wrote it, and how. These fields are for people; no rule reads them.
    details: dict[str, Any] = field(default_factory=dict)

    def without(self, handles: Longs) -> Self:
        return replace(self, members=tuple(group.take(~np.isin(group.handles, handles)) for group in self.members))

    def count(self) -> int:
        return sum(len(group.handles) for group in self.members)

    def to_properties(self) -> dict[str, Any]:
        """Members are compressed, so that the record fits in a transaction far too small for its write."""
        groups = [
            {"ids": _packed(handles), "key": key, "keys": _packed(keys), "digests": _packed(sums)}
            for handles, key, keys, sums in self.members
        ]
        return {
            **self.details,
            "formatVersion": FORMAT_VERSION,
            "property": self.property,
            "selection": self.selection,
            "complete": self.complete,
            "members": zlib.compress(msgpack.packb(groups), 1),
        }

    @classmethod
    def from_properties(cls, stored: dict[str, Any]) -> Self:
        details = dict(stored)
        name = details.pop("property")
        try:
            if details.pop("formatVersion") > FORMAT_VERSION:
                raise WriteRefusedError(f"{name!r} was written by a newer gdb-ext. Upgrade to write it again.")
            members = tuple(
                Members(_unpacked(group["ids"]), group["key"], _unpacked(group["keys"]), _unpacked(group["digests"]))
                for group in msgpack.unpackb(zlib.decompress(details.pop("members")))
            )
            return cls(name, details.pop("selection"), members, details.pop("complete"), details)
        except KeyError, TypeError, ValueError, zlib.error:
            raise WriteRefusedError(
                f"A :GdbExtResult record of {name!r} is damaged. Delete it and the property's values, then write again."
            ) from None
