"""Results that are in the database: what is on record, what is left of it, and removing it."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gdb_loaders.neo4j.access import Access
from gdb_loaders.neo4j.cypher import RESULT_LABEL
from gdb_loaders.neo4j.scope import Scope
from gdb_loaders.neo4j.selection import Selection
from gdb_loaders.neo4j.store import CypherStore
from gdb_loaders.records import Members, Record
from gdb_loaders.writeback import WritePlan, WriteSummary, still_ours
from gdb_procedures.progress import Progress, silent


class Stored(NamedTuple):
    record: Record
    selection: Selection

    def values(self) -> dict[Any, Any]:
        """By id, the values of the members that are still selected and still hold what they were given."""
        access, scope = self.selection.access, self.selection.scope
        _, handles, values = still_ours(CypherStore(access.read, scope, self.record.property), [self.record])
        found, [names] = access.columns(scope, handles, [scope.name_field], silent)
        return dict(zip(names, values[handles.searchsorted(found)], strict=True))

    def members(self) -> list[Any]:
        """The ids on record. With a key, those include the nodes that have been deleted since."""
        key, groups = self.selection.scope.key, self.record.members
        if key is None or any(group.guard_property != key for group in groups):
            return list(self.values())
        return list(
            dict.fromkeys(name for group in groups if group.guards is not None for name in group.guards.tolist())
        )

    def drop(self, progress: Progress = silent) -> WriteSummary:
        """Remove the record, and the values that are still the ones it wrote."""
        plan = partial(
            WritePlan,
            name=self.record.property,
            selection=self.record.selection,
            members=Members(np.empty(0, np.int64)),
            values=None,
            details=self.record.details,
            overwrite=False,
            forget=True,
        )
        return self.selection.access.commit(self.selection.scope, self.record.property, plan, progress)


def stored_results(access: Access, name: str | None = None) -> list[Stored]:
    """All results, or those of one property."""
    rows = access.read(
        f"MATCH (r:{RESULT_LABEL}) WHERE $name IS NULL OR r.property = $name "
        "RETURN properties(r) ORDER BY r.property, r.selection",
        name=name,
    )
    records = (Record.from_properties(row[0]) for row in rows)
    return [Stored(r, Selection(access, Scope.from_identity(r.selection, r.details.get("key")))) for r in records]


def stored_by(selection: Selection, name: str) -> Stored | None:
    """What this selection has written to a property."""
    own = (each for each in stored_results(selection.access, name) if each.record.selection == selection.scope.identity)
    return next((Stored(each.record, selection) for each in own), None)
