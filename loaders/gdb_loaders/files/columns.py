"""Columns of a table as ids, and as the values on its edges."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdb_loaders.files.rows import Rows, matches
from gdb_procedures.arrays import Array
from gdb_procedures.graph import EdgeList

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def plain_integers(texts: pa.Array) -> Array | None:
    """None unless each is written as Python would write it, and fits in the 64 bits that Neo4j can store."""
    with suppress(pa.ArrowInvalid):
        if pc.all(pc.equal((numbers := texts.cast(pa.int64())).cast(texts.type), texts), min_count=0).as_py():
            return np.asarray(numbers)
    return None


def edges_between(tails: pa.Array, heads: pa.Array) -> EdgeList:
    """Ids are integers if all are written as plain integers, and otherwise text."""
    ends = pa.concat_arrays([tails, heads])
    if (numbers := plain_integers(ends)) is not None:
        return EdgeList.from_pairs(numbers.reshape(2, -1).T)
    coded = ends.dictionary_encode()
    return EdgeList(coded.dictionary.to_numpy(zero_copy_only=False), coded.indices.to_numpy().reshape(2, -1))


def two_sided(left: Array, right: Array) -> Array:
    """The ids of a bipartite graph whose sides are numbered apart."""
    return np.array([*(f"L{node}" for node in left.tolist()), *(f"R{node}" for node in right.tolist())], object)


class Values(Mapping[str, Array]):
    """Columns that stay in Arrow's form until one is asked for. Text that spells a number then becomes one."""

    def __init__(self, columns: Mapping[str, pa.Array], *, decimal_comma: bool = False) -> None:
        self._columns, self._decimal_comma = columns, decimal_comma

    def __getitem__(self, name: str) -> Array:
        column = self._columns[name]
        if column.type not in (pa.string(), pa.large_string()):
            return np.array(column.to_pylist(), object) if column.null_count else np.asarray(column)
        texts = column.fill_null("")
        if self._decimal_comma and matches(texts, ",").any():  # A point would then group thousands, so it is refused.
            texts = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
        if (numeric := matches(texts, _NUMBER)).all():
            return np.asarray(texts.cast(pa.float64()))
        values = np.array([text or None for text in column.to_pylist()], object)
        values[numeric] = texts.filter(numeric).cast(pa.float64()).to_pylist()
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def further_columns(rows: Rows, ends: Sequence[int], header: Sequence[str] | None) -> Values:
    """Without a header, the third column is the weight."""
    names = header or ["", "", "weight"][: int(rows.width.max(initial=0))]
    columns = {name: rows.column(i) for i, name in enumerate(names) if i not in ends and name}
    return Values(columns, decimal_comma=rows.delimiter == ";")
