"""Files whose header says how many nodes and edges follow, numbered from 1: PACE, DIMACS, Matrix Market and Gset."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdb_loaders.files.columns import further_columns, two_sided
from gdb_loaders.files.options import FileOptions
from gdb_loaders.files.rows import LineError, Rows, matches, split_rows
from gdb_procedures.errors import InputError, LimitError
from gdb_procedures.graph import EdgeList

#: A header costs nothing to write, so its claim is held to what an ordinary machine can solve.
MAX_DECLARED_NODES = 100_000_000
_COMMENTS, _END = r"(?:[^\S\n]*(?:[c#%][^\n]*)?\n)*+[^\S\n]*", r"[^\S\n]*(?:\n|$)"
_PACE = re.compile(rf"{_COMMENTS}p[ \t]+([a-z]+)[ \t]+(\d+)[ \t]+(\d+){_END}", re.IGNORECASE)
_BANNER = re.compile(r"\s*%+ ?MatrixMarket([^\n]*)", re.IGNORECASE)
_MATRIX = re.compile(rf"{_COMMENTS}(\d+)[ \t]+(\d+)[ \t]+(\d+){_END}")
_COUNTS = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]*\n\s*\d+[ \t]+\d+[ \t]+\S+[ \t]*\n")


class _Header(NamedTuple):
    #: How many nodes can start an edge, and how many can end one.
    tails: int
    heads: int
    edges: int
    #: Where the text of the edges begins.
    end: int
    #: Whether the edges point, and whether each has values after its nodes.
    directed: bool
    valued: bool


def _count(digits: str) -> int:
    if len(digits) > 18 or int(digits) > MAX_DECLARED_NODES:
        raise LimitError(f"the header claims {digits[:30]} nodes; the limit is {MAX_DECLARED_NODES:,}.")
    return int(digits)


def _header(text: str, options: FileOptions) -> _Header | None:
    if pace := _PACE.match(text):
        if pace[1].lower() == "hs":
            raise InputError("this is a hitting-set instance, not a graph.")
        return _Header(_count(pace[2]), _count(pace[2]), int(pace[3][:30]), pace.end(), False, False)
    if banner := _BANNER.match(text):
        words, size = banner[1].lower().split(), _MATRIX.match(text)
        if "coordinate" not in words or size is None:
            raise InputError("a Matrix Market file must be in coordinate format, with a line of its three sizes.")
        return _Header(_count(size[1]), _count(size[2]), int(size[3][:30]), size.end(), "general" in words, True)
    counts = _COUNTS.match(text) if options.header == "auto" and not options.skip_lines else None
    if counts and int(counts[2]) == len(re.findall(r"\n[ \t]*\d", text[counts.end(2) :])):
        return _Header(_count(counts[1]), _count(counts[1]), int(counts[2]), counts.end(2), False, True)
    return None


def declared_edges(text: str, options: FileOptions) -> EdgeList | None:
    """None if the text has no such header."""
    if (header := _header(text, options)) is None:
        return None
    rows = split_rows(
        text, FileOptions.check({"delimiter": " ", "skip_lines": text.count("\n", 0, header.end - 1) + 1})
    )
    if not _are_digits(rows.column(0)).all():
        rows = rows[~matches(rows.column(0), "^[cC#%]")]
    first = int(len(rows) > 0 and rows.row(0)[0] == "e")  # DIMACS starts each edge with an e.
    ends = _ends(rows, first, header)
    if len(rows) != header.edges:
        raise InputError(f"the header promises {header.edges:,} edges, but the file has {len(rows):,}. Is it complete?")
    ids, columns = np.arange(1, header.tails + 1), further_columns(rows, (0, 1), None) if header.valued else {}
    if header.tails != header.heads:
        ids, ends = two_sided(ids, np.arange(1, header.heads + 1)), ends + np.array([[0], [header.tails]])
    return EdgeList(ids, ends, header.directed, columns)


def _are_digits(texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.and_(pc.ascii_is_decimal(texts), pc.less(pc.binary_length(texts), 19)))


def _ends(rows: Rows, first: int, header: _Header) -> np.ndarray:
    columns = [rows.column(first), rows.column(first + 1)]
    wrong = ((rows.width != first + 2) & (not header.valued)) | ~_are_digits(columns[0]) | ~_are_digits(columns[1])
    if not wrong.any():
        ends = np.stack([column.cast(pa.int64()).to_numpy() for column in columns]) - 1
        wrong = ((ends < 0) | (ends >= np.array([[header.tails], [header.heads]]))).any(0)
    if wrong.any():
        at, most = int(wrong.argmax()), max(header.tails, header.heads)
        raise LineError(rows.line[at], f"expected two nodes from 1 to {most}, not {' '.join(rows.row(at))[:80]!r}.")
    return np.asarray(ends)
