"""Find the two columns of an edge list, and read its ids as they were typed."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdb_loaders.files.columns import edges_between, further_columns
from gdb_loaders.files.options import FileOptions
from gdb_loaders.files.rows import LineError, Rows, matches
from gdb_procedures.errors import InputError, listed
from gdb_procedures.graph import EdgeList
from gdb_procedures.progress import log

_USUAL_HEADERS = [
    ("source", "target"),
    ("source", "destination"),
    ("source", "dest"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("start", "end"),
    ("origin", "destination"),
    ("parent", "child"),
    ("tail", "head"),
]
_NOT_NODE_HEADERS = {"", "id", "edge", "index", "row", "no", "time", "timestamp", "date", "weight"}
_HEADER_ROWS = 30
_NUMBER = r"^[+-]?\d+(\.\d*)?$"


def table_edges(rows: Rows, options: FileOptions) -> EdgeList:
    rows, columns, header = _below_header(rows, options)
    if options.comments == "auto":
        rows = _without_comments(rows, columns)
    tails, heads = (rows.column(column) for column in columns)
    empty = pc.or_(pc.equal(tails, ""), pc.equal(heads, "")).to_numpy(zero_copy_only=False)
    if empty.any():
        at = int(empty.argmax())
        raise LineError(
            rows.line[at],
            f"an edge needs two nodes, but this row has {rows.row(at)!r:.80}. "
            "Mend the row, or give the delimiter or skip_lines.",
        )
    edges = edges_between(tails, heads)._replace(columns=further_columns(rows, columns, header))
    if edges.ids.dtype != object:
        if header is None and options.header == "auto" and _starts_with_counts(edges):
            raise LineError(
                rows.line[0],
                "this could be an edge, or the numbers of nodes and edges. "
                f"If it is an edge, give header=no; if not, give skip_lines={rows.line[0]}.",
            )
        return edges
    # Among text ids, a row of another width means a name that holds the delimiter, or a stray line of prose.
    uneven = rows.width != np.bincount(rows.width).argmax() if rows.spaced or not header else rows.width > len(header)
    if uneven.any():
        at = int(uneven.argmax())
        raise LineError(
            rows.line[at],
            f"this row has {rows.width[at]} fields, unlike the others: {rows.row(at)!r:.80}. "
            "Quote names that hold the delimiter, or give the delimiter or skip_lines.",
        )
    return edges


def _starts_with_counts(edges: EdgeList) -> bool:
    if (count := edges.ends.shape[1] - 1) < 10:
        return False
    nodes, claimed = edges.ids[edges.ends[:, 0]]
    return bool(claimed == count and count != nodes >= edges.ids[edges.ends[:, 1:].max()])


def edge_columns(names: list[str], options: FileOptions) -> tuple[int, int]:
    """Which columns of a header hold the edges."""
    if columns := _named_columns(names, options):
        return columns
    if options.source is not None:
        raise InputError(f"it has no columns {options.source!r} and {options.target!r}, but {listed(names, 12)}.")
    if len(names) < 2 or (len(names) > 2 and re.sub(r"[\W_]|(?<=.)id$", "", names[0].casefold()) in _NOT_NODE_HEADERS):
        raise InputError(f"it is not clear which of {listed(names, 12)} hold the edges. Give source and target.")
    return 0, 1


def _plain(name: str) -> str:
    """`Source`, `source_id`, `FromNodeId` and `:START_ID(Person)` without their trimmings."""
    return re.sub(r"\(.*\)|[\W_]|node|vertex|name|id\b|id$", "", name.casefold())


def _named_columns(row: list[str], options: FileOptions) -> tuple[int, int] | None:
    if options.source is not None and options.target is not None:
        names, pairs = (
            [name.casefold() for name in row],
            [(options.source.casefold(), options.target.casefold())],
        )
    else:
        names, pairs = [_plain(name) for name in row], list(_USUAL_HEADERS)
        if all(re.search("[a-z]{2}", name, re.IGNORECASE) for name in row[:2]):
            pairs += [("1", "2"), ("a", "b")]  # node1 and node2, id_1 and id_2
    return next(((names.index(a), names.index(b)) for a, b in pairs if a in names and b in names), None)


def _below_header(rows: Rows, options: FileOptions) -> tuple[Rows, tuple[int, int], list[str] | None]:
    """The data rows, their two columns, and the header if there is one."""
    if options.header == "no" or len(rows) == 0:
        return rows, (0, 1), None
    for i in range(min(len(rows), _HEADER_ROWS)):
        row = rows.row(i)
        if columns := _named_columns(row, options):
            body = rows[i + 1 :]
            numeric = len(body) and all(matches(body[:_HEADER_ROWS].column(c), _NUMBER).all() for c in columns)
            for above in range(i if options.source is None else 0):
                if _is_edge(rows, above, i) and (not numeric or re.match(_NUMBER, rows.row(above)[columns[0]])):
                    raise LineError(
                        rows.line[i],
                        "this looks like a header, but what stands above it looks like edges. "
                        "If it is a header, give skip_lines; if it is an edge, give header=no.",
                    )
            return body, columns, row
    if options.source is not None:
        raise InputError(
            f"no header has the columns {options.source!r} and {options.target!r}. "
            f"The first row is {listed(rows.row(0), 12)}."
        )
    text_rows = 1 if options.header == "yes" else _text_above_numbers(rows)
    if text_rows == 0:
        return rows, (0, 1), None
    if any(_is_edge(rows, above, text_rows) for above in range(text_rows - 1)):
        raise LineError(
            rows.line[0],
            "several rows of text stand above rows of numbers. "
            "If they are titles, give skip_lines; if they are edges, give header=no.",
        )
    header = rows.row(text_rows - 1)
    if not rows.spaced and len(header) > 2:
        edge_columns(header, options)
    if options.header == "auto":
        log.info("Line %d was taken for a header: %s", rows.line[text_rows - 1], listed(header))
    return rows[text_rows:], (0, 1), header


def _is_edge(rows: Rows, i: int, like: int) -> bool:
    """Whether row `i` has the shape of an edge, in a table as wide as row `like`."""
    row = rows.row(i)
    return len(row) == rows.width[like] > 1 and all(row[:2]) and row[0][0] not in "#%"


def _text_above_numbers(rows: Rows) -> int:
    """How many rows of text stand above a table of numbers; 0 if the file is not like that."""
    first, second = rows.column(0), rows.column(1)
    top = ~matches(first[:_HEADER_ROWS], _NUMBER) & (
        ~matches(second[:_HEADER_ROWS], _NUMBER) | (rows.width[:_HEADER_ROWS] != rows.width[-1])
    )
    count = int(top.argmin())
    below = slice(count, count + 1000)
    comment = matches(first[below], "^[#%]")
    if not count or not any((matches(each[below], _NUMBER) | comment).all() for each in (first, second)):
        return 0
    names = pa.array(rows.row(count - 1)[:2], first.type)  # A header's names are no node's id.
    return 0 if any(pc.any(pc.is_in(each[count:], names)).as_py() for each in (first, second)) else count


def _without_comments(rows: Rows, columns: tuple[int, int]) -> Rows:
    """A line such as `#tag other` is a comment among numbers. Among text ids, only the user can say."""
    marked = matches(rows.column(0), "^[#%]")
    if not marked.any():
        return rows
    rest = rows[~marked]
    unclear = marked & (rows.width == (rest.width[0] if len(rest) else rows.width))
    if unclear.any() and not (len(rest) and all(matches(rest.column(column), _NUMBER).all() for column in columns)):
        raise LineError(
            rows.line[unclear.argmax()],
            "this could be a comment or an edge. Give comments=yes or comments=no.",
        )
    return rest
