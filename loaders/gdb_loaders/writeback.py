"""The rules of writing a result back, over a few operations that any transaction can provide."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol

import numpy as np

from gdb_loaders.records import Members, Record
from gdb_procedures.arrays import Bytes, Longs
from gdb_procedures.errors import WriteRefusedError


class State(IntEnum):
    """What a node holds in the property."""

    EMPTY = 0
    #: The node is deleted, or its id now means another node.
    GONE = 1
    FLAG = 2
    OTHER = 3


class Store(Protocol):
    """One property, inside a transaction that holds its lock."""

    def records(self) -> list[Record]: ...

    def save(self, record: Record) -> None: ...

    def inspect(self, members: Members, *, selected: bool) -> Bytes:
        """The `State` of each member. With `selected`, one that has left the selection counts as gone."""

    def flag(self, handles: Longs, *, overwrite: bool) -> None:
        """Set the property to true; without `overwrite`, only where it is still absent."""

    def unflag(self, handles: Longs) -> None:
        """Remove the property where it is still true."""


@dataclass(frozen=True)
class WriteSummary:
    property: str
    #: Members that now hold the flag, and how many of them did not before.
    members: int
    added: int
    #: Former members that lost it.
    cleared: int
    #: Members that had gone from the database since the load.
    skipped: int
    transactions: int


class WritePlan:
    """What a write will change. Making the plan changes nothing, and refuses a write that could do harm."""

    def __init__(
        self,
        store: Store,
        name: str,
        selection: str,
        members: Members,
        details: dict[str, Any],
        overwrite: bool,
    ) -> None:
        self._name, self._overwrite = name, overwrite
        records = store.records()
        former = [
            group.take(store.inspect(group, selected=False) == State.FLAG)
            for record in records
            if record.selection == selection
            for group in record.members
        ]
        owned = np.concatenate([members.handles[:0], *(group.handles for group in former)])
        state = store.inspect(members, selected=True)
        present = members.take(state != State.GONE)
        is_owned = np.isin(members.handles, owned)
        foreign = np.count_nonzero((state == State.OTHER) | ((state == State.FLAG) & ~is_owned))
        if foreign and not overwrite:
            raise WriteRefusedError(
                f"{foreign:,} of the members already have a value of {name!r} that this selection did not write, "
                "so nothing was written. Choose another property, or give overwrite to replace those values."
            )
        self._joining = members.handles[(state != State.GONE) & ~is_owned]
        self._leaving = np.setdiff1d(owned, present.handles)
        self._skipped = len(members.handles) - len(present.handles)
        details = {**details, "size": len(present.handles), "skipped": self._skipped}
        self._interim = Record(name, selection, (*former, present), False, details)
        self._final = Record(name, selection, (present,), True, details)
        # A node is on one record only, so that another selection's rerun cannot clear this one's flags.
        others = ((record, record.without(present.handles)) for record in records if record.selection != selection)
        self._others = [after for before, after in others if after.count() < before.count()]

    @property
    def changes(self) -> int:
        return len(self._leaving) + len(self._joining)

    def begin(self, store: Store) -> None:
        """Before a write in batches: put every node that it may touch on record, so that a rerun repairs it."""
        for record in (*self._others, self._interim):
            store.save(record)

    def apply(self, store: Store, start: int, stop: int) -> None:
        """Make changes `start` to `stop`. Flags are added before any is cleared, so readers see a valid set."""
        if len(joining := self._joining[start:stop]):
            store.flag(joining, overwrite=self._overwrite)
        shift = len(self._joining)
        if len(leaving := self._leaving[max(start - shift, 0) : max(stop - shift, 0)]):
            store.unflag(leaving)

    def finish(self, store: Store) -> None:
        for record in (*self._others, self._final):
            store.save(record)

    def summary(self, transactions: int) -> WriteSummary:
        members, added, cleared = self._final.count(), len(self._joining), len(self._leaving)
        return WriteSummary(self._name, members, added, cleared, self._skipped, transactions)
