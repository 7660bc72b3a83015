"""Read a graph from a file."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from gdb_loaders.files.columns import two_sided
from gdb_loaders.files.declared import declared_edges
from gdb_loaders.files.options import FileOptions
from gdb_loaders.files.rows import split_rows
from gdb_loaders.files.table import table_edges
from gdb_loaders.files.text import read_bytes, read_text
from gdb_procedures.errors import InputError, LimitError
from gdb_procedures.graph import EdgeList, Graph
lazy from gdb_loaders.files.graphml import graphml_edges
lazy from gdb_loaders.files.parquet import parquet_edges

#: Formats that would otherwise be misread as edge lists.
_OTHER_FORMATS = {".gml", ".gexf", ".json", ".xlsx", ".xls", ".dot", ".net", ".zip"}
_KONECT = re.compile(r"\s*%\s*(sym|asym|bip)\s+\w+[ \t]*\n", re.IGNORECASE)


def read_edges(path: str | os.PathLike[str], **options: Any) -> EdgeList:
    """The edges of a file as they stand there, with their direction and repeats."""
    chosen = FileOptions.check(options)
    if (chosen.source is None) != (chosen.target is None):
        raise InputError("Give both source and target, or neither.")
    if (suffix := Path(os.fspath(path).lower().removesuffix(".gz")).suffix) in _OTHER_FORMATS:
        raise InputError(f"{path}: {suffix} files are not read. Save it as CSV, Parquet or GraphML, or use NetworkX.")
    content = read_bytes(path) if suffix in (".parquet", ".pq") else read_text(path, chosen.encoding)
    try:
        if isinstance(content, bytes):
            return parquet_edges(content, chosen)
        if suffix in (".graphml", ".xml"):
            return graphml_edges(content)
        if declared := declared_edges(content, chosen):
            return declared
        if suffix == ".mtx":
            raise InputError("a Matrix Market file starts with %%MatrixMarket. If this is an edge list, rename it.")
        kind, rows = konect[1].lower() if (konect := _KONECT.match(content)) else "asym", split_rows(content, chosen)
        del content, konect
        edges = table_edges(rows, chosen)._replace(directed=kind != "sym")
        return _with_sides_apart(edges) if kind == "bip" else edges
    except (InputError, LimitError) as error:
        raise (LimitError if isinstance(error, LimitError) else InputError)(f"{path}: {error}") from None


def _with_sides_apart(edges: EdgeList) -> EdgeList:
    (left, tails), (right, heads) = (np.unique(side, return_inverse=True) for side in edges.ends)
    return edges._replace(ids=two_sided(edges.ids[left], edges.ids[right]), ends=np.stack([tails, heads + len(left)]))


def read_graph(path: str | os.PathLike[str], **options: Any) -> Graph:
    """Read an edge list, or a CSV, Parquet, Matrix Market, PACE or GraphML file, gzipped or not.

    Ids are integers if all are written as plain integers, and otherwise text, as typed. The options are those
    of `FileOptions`; an error names the one to give where a file is ambiguous.
    """
    return read_edges(path, **options).to_graph()
