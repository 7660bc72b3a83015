"""The one place where a user's names enter Cypher text."""

from collections.abc import Iterable

from gdb_procedures.errors import InputError

RESULT_LABEL = "GdbExtResult"
LOCK_LABEL = "GdbExtLock"
OWN_LABELS = (RESULT_LABEL, LOCK_LABEL)


def quote(name: str) -> str:
    r"""A label, type or property name as an identifier.

    Cypher decodes `\u0060` to a backtick before it parses, so backslashes are escaped as well.
    """
    if not isinstance(name, str) or not name or "\0" in name:
        raise InputError(f"{name!r} cannot name a label, a relationship type or a property.")
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


def by_place(node: str) -> str:
    """Clauses that bind `node` to each of the nodes `$ids`, and `i` to its place in the list.

    SKIP is a barrier to the planner. Without it, statistics from an empty database make a scan look cheaper
    than the seek, and that plan is then run once for each id.
    """
    return f"UNWIND range(0, size($ids) - 1) AS i MATCH ({node}) WHERE id({node}) = $ids[i] WITH i, {node} SKIP 0"


def any_of(names: Iterable[str]) -> str:
    """`:A|B`, or nothing for no names."""
    joined = "|".join(map(quote, names))
    return joined and f":{joined}"
