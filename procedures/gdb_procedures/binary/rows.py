"""Terms that come as data: the rows of a query, or a list."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gdb_procedures.binary.terms import Terms
from gdb_procedures.errors import InputError
from gdb_procedures.graph import TERM_COLUMNS, Graph
from gdb_procedures.values import as_numbers


class Table(NamedTuple):
    """Named terms, with a row for each group; or all in one row, if `groups` is None."""

    terms: Terms
    groups: list[Any] | None


def _columns(rows: Sequence[Any], name: str) -> dict[str, list[Any]]:
    """A row is a mapping with the columns that a query would have, or just a list of nodes."""
    rows = [row if isinstance(row, Mapping) else {"nodes": row} for row in rows]
    if any("nodes" not in row or not row.keys() <= set(TERM_COLUMNS) for row in rows):
        raise InputError(f"Each row of {name} needs 'nodes', and may have 'coefficient', 'without' and 'group'.")
    columns = {key: [row.get(key) for row in rows] for key in ("nodes", "without", "group")}
    if not any("group" in row for row in rows):
        del columns["group"]
    return columns | {"coefficient": [row.get("coefficient", 1) for row in rows]}


def _listed(cell: Any) -> Any:
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    return cell if isinstance(cell, list | tuple | set | frozenset | range) else () if cell is None else (cell,)


def nodes_in(rows: Sequence[Any]) -> Iterator[Any]:
    columns = _columns(rows, "the terms")
    return (node for side in ("nodes", "without") for cell in columns[side] for node in _listed(cell))


def table_of(graph: Graph, given: str | Sequence[Any], name: str) -> Table:
    columns = graph.answers[given] if isinstance(given, str) else _columns(given, name)
    count, groups = len(columns["nodes"]), columns.get("group")
    values = np.fromiter(columns["coefficient"], object, count) if "coefficient" in columns else np.ones(count)
    coefficient = as_numbers(values, f"coefficient in each row of {name}", lambda i: f"Row {i + 1:,}")
    term, literals = [], []
    for negated, side in enumerate(("nodes", "without")):
        cells = list(map(_listed, columns.get(side, ())))
        term.append(np.arange(len(cells)).repeat(np.fromiter(map(len, cells), np.int64, len(cells))))
        literals.append(2 * graph.locate([node for cell in cells for node in cell]) + negated)
    places: dict[str, int] = {}
    row = np.array([places.setdefault(repr(group), len(places)) for group in groups or [None] * count], np.int64)
    named = None if groups is None else list({repr(group): group for group in groups}.values())
    return Table(Terms.of(row, coefficient, np.concatenate(term), np.concatenate(literals)), named)
