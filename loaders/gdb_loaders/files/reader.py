"""Read a graph from a file."""

import os
from pathlib import Path
from typing import Any

from gdb_loaders.files.options import FileOptions
from gdb_loaders.files.pace import declared_size, pace_edges
from gdb_loaders.files.rows import split_rows
from gdb_loaders.files.table import table_edges
from gdb_loaders.files.text import read_text
from gdb_procedures.errors import InputError, LimitError
from gdb_procedures.graph import EdgeList, Graph

#: Formats that would otherwise be misread as edge lists.
_OTHER_FORMATS = {
    ".graphml",
    ".gml",
    ".gexf",
    ".xml",
    ".json",
    ".mtx",
    ".parquet",
    ".xlsx",
    ".xls",
    ".dot",
    ".net",
    ".zip",
}


def read_edges(path: str | os.PathLike[str], **options: Any) -> EdgeList:
    """The edges of a file as they stand there, with their direction and repeats."""
    chosen = FileOptions.check(options)
    if (suffix := Path(os.fspath(path).lower().removesuffix(".gz")).suffix) in _OTHER_FORMATS:
        raise InputError(
            f"{path}: {suffix} files are not read. Use an edge list, CSV or PACE file, or a NetworkX graph."
        )
    text = read_text(path, chosen.encoding)
    try:
        if size := declared_size(text):
            return pace_edges(split_rows(text, FileOptions.check({"delimiter": " "})), *size)
        rows = split_rows(text, chosen)
        del text
        return table_edges(rows, chosen)
    except (InputError, LimitError) as error:
        raise (LimitError if isinstance(error, LimitError) else InputError)(f"{path}: {error}") from None


def read_graph(path: str | os.PathLike[str], **options: Any) -> Graph:
    """Read an edge list, a CSV file or a PACE file, gzipped or not.

    Ids are integers if all are written as plain integers, and otherwise text, as typed. The options are those
    of `FileOptions`; an error names the one to give where a file is ambiguous.
    """
    return read_edges(path, **options).to_graph()
