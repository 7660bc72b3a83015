"""PACE and DIMACS graphs: a line `p ds n m`, then an edge a line, with nodes numbered from 1."""

import re

import numpy as np
import pyarrow as pa

from gdb_loaders.files.rows import LineError, Rows, matches
from gdb_procedures.errors import InputError, LimitError
from gdb_procedures.graph import EdgeList

#: A header costs nothing to write, so its claim is held to what an ordinary machine can solve.
MAX_DECLARED_NODES = 100_000_000
_HEADER = re.compile(
    r"(?:[^\S\n]*(?:[c#%][^\n]*)?\n)*+[^\S\n]*p[ \t]+([a-z]+)[ \t]+(\d+)[ \t]+(\d+)[^\S\n]*(?:\n|$)",
    re.IGNORECASE,
)


def declared_size(text: str) -> tuple[int, int] | None:
    """The nodes and edges that a PACE header promises, or None if the text has no such header."""
    header = _HEADER.match(text)
    if header is None:
        return None
    if header[1].lower() == "hs":
        raise InputError("this is a hitting-set instance, not a graph.")
    if len(header[2]) > 18 or int(header[2]) > MAX_DECLARED_NODES:
        raise LimitError(f"the header claims {header[2][:30]} nodes; the limit is {MAX_DECLARED_NODES:,}.")
    return int(header[2]), int(header[3][:30])


def pace_edges(rows: Rows, nodes: int, edges: int) -> EdgeList:
    rows = rows[~matches(rows.column(0), "^[cC#%]")][1:]
    first = int(len(rows) > 0 and rows.row(0)[0] == "e")  # DIMACS starts each edge with an e.
    columns = [rows.column(first), rows.column(first + 1)]
    wrong = (rows.width != first + 2) | ~matches(columns[0], r"^\d{1,18}$") | ~matches(columns[1], r"^\d{1,18}$")
    if not wrong.any():
        ends = np.stack([column.cast(pa.int64()).to_numpy() for column in columns]) - 1
        wrong = ((ends < 0) | (ends >= nodes)).any(0)
    if wrong.any():
        at = int(wrong.argmax())
        raise LineError(rows.line[at], f"expected two nodes from 1 to {nodes}, not {' '.join(rows.row(at))[:80]!r}.")
    if len(rows) != edges:
        raise InputError(f"the header promises {edges:,} edges, but the file has {len(rows):,}. Is it complete?")
    return EdgeList(np.arange(1, nodes + 1), ends, directed=False)
