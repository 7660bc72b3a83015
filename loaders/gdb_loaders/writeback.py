"""The rules of writing a result back, over a few operations that any transaction can provide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from gdb_loaders.records import Members, Record, digests
from gdb_procedures.arrays import Array, Bools, Longs
from gdb_procedures.errors import WriteRefusedError


class Store(Protocol):
    """One property, inside a transaction that holds its lock. Values are object arrays, with None for absent."""

    def records(self) -> list[Record]: ...

    def save(self, record: Record) -> None: ...

    def delete(self, record: Record) -> None: ...

    def read(self, members: Members, *, selected: bool) -> tuple[Bools, Array]:
        """Which members are still the same nodes, and their values. With `selected`, they must be in the selection."""

    def claim(self, members: Members, values: Array) -> Bools:
        """Give its value to each member that `read` would find selected and empty, and say which those were."""

    def replace(self, handles: Longs, values: Array, expected: Array | None) -> None:
        """Set or remove values, except where a node has meanwhile gained another value than the `expected` one."""


@dataclass(frozen=True)
class WriteSummary:
    property: str
    #: Members that now hold their value, and how many of them did not before.
    members: int
    added: int
    #: Former members that lost it.
    cleared: int
    #: Members that had gone from the database since the load.
    skipped: int
    transactions: int
    #: What a reader needs to make sense of the values, such as the landmarks behind coordinates.
    facts: Mapping[str, Any] = field(default_factory=dict)


class WritePlan:
    """What a write will change. Making the plan refuses a write that could do harm.

    It changes nothing unless it is `eager`. Then it fills empty nodes while it checks them, which spares a
    pass, and a refusal must roll the transaction back. With `forget` and no members, the record goes too.
    Members that are `current` are known to be the nodes that were read, so their guards need no check.
    """

    def __init__(
        self,
        store: Store,
        *,
        eager: bool,
        name: str,
        selection: str,
        members: Members,
        values: Sequence[Any] | None,
        details: dict[str, Any],
        overwrite: bool,
        forget: bool = False,
        current: bool = False,
    ) -> None:
        self._name, self._overwrite, count = name, overwrite, len(members.handles)
        wanted = np.full(count, True, object) if values is None else np.fromiter(values, object, count)
        members = members._replace(digests=None if values is None else digests(wanted))
        self._forget, records = forget, store.records()
        former, owned, owned_values = still_ours(store, [r for r in records if r.selection == selection])
        is_owned = np.isin(members.handles, owned)
        claimed = np.zeros(count, np.bool_)
        if eager:
            unguarded = members._replace(guard_property=None, guards=None) if current else members
            claimed[~is_owned] = store.claim(unguarded.take(~is_owned), wanted[~is_owned])
        present, held = claimed.copy(), np.full(count, None)
        present[~claimed], held[~claimed] = store.read(members.take(~claimed), selected=True)
        foreign = sum(value is not None for value in held[~claimed & ~is_owned])
        if foreign and not overwrite:
            raise WriteRefusedError(
                f"{foreign:,} of the members already have a value of {name!r} that this selection did not write, "
                "so nothing was written. Choose another property, or give overwrite to replace those values."
            )
        setting = present & ~claimed
        setting[is_owned] &= ~members.take(is_owned).hold(held[is_owned])
        leaving = ~np.isin(owned, members.handles[present])
        self._setting = members.handles[setting], wanted[setting], held[setting]
        self._leaving = owned[leaving], np.full(leaving.sum(), None), owned_values[leaving]
        self._added, self._skipped = int((present & ~is_owned).sum()), count - int(present.sum())
        members = members.take(present)
        details = {**details, "size": len(members.handles), "skipped": self._skipped}
        self._interim = Record(name, selection, (*former, members), False, details)
        self._final = Record(name, selection, (members,), True, details)
        # A node is on one record only, so that another selection's rerun cannot clear this one's values.
        others = ((record, record.without(members.handles)) for record in records if record.selection != selection)
        self._others = [after for before, after in others if after.count() < before.count()]

    @property
    def changes(self) -> int:
        return len(self._setting[0]) + len(self._leaving[0])

    def begin(self, store: Store) -> None:
        """Before a write in batches: put every node that it may touch on record, so that a rerun repairs it."""
        for record in (*self._others, self._interim):
            store.save(record)

    def apply(self, store: Store, start: int, stop: int) -> None:
        """Make changes `start` to `stop`. Values are set before any is cleared, so readers see a valid set."""
        shift = len(self._setting[0])
        for change, part, forced in (
            (self._setting, slice(start, stop), self._overwrite),
            (self._leaving, slice(max(start - shift, 0), max(stop - shift, 0)), False),
        ):
            handles, values, expected = (column[part] for column in change)
            if len(handles):
                store.replace(handles, values, None if forced else expected)

    def finish(self, store: Store) -> None:
        for record in self._others:
            store.save(record)
        (store.delete if self._forget else store.save)(self._final)

    def summary(self, transactions: int) -> WriteSummary:
        cleared = len(self._leaving[0])
        return WriteSummary(self._name, self._final.count(), self._added, cleared, self._skipped, transactions)


def still_ours(store: Store, records: list[Record]) -> tuple[list[Members], Longs, Array]:
    """The members that still hold what is on record: as groups, and as distinct handles with their values."""
    groups, handles, values = [], [np.empty(0, np.int64)], [np.empty(0, object)]
    for group in (group for record in records for group in record.members):
        held = store.read(group, selected=False)[1]
        ours = group.hold(held)
        groups.append(group.take(ours))
        handles.append(group.handles[ours])
        values.append(held[ours])
    owned, first = np.unique(np.concatenate(handles), return_index=True)
    return groups, owned, np.concatenate(values)[first]
