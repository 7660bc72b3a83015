"""An edge list in Parquet."""

import pyarrow as pa
import pyarrow.parquet as pq

from gdb_loaders.files.columns import Values, edges_between
from gdb_loaders.files.options import FileOptions
from gdb_loaders.files.table import edge_columns
from gdb_loaders.files.text import MAX_BYTES
from gdb_procedures.errors import InputError, LimitError
from gdb_procedures.graph import EdgeList

MAX_ROWS = 250_000_000


def parquet_edges(data: bytes, options: FileOptions) -> EdgeList:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
        if file.metadata.num_rows > MAX_ROWS or size > 2 * MAX_BYTES:
            raise LimitError(f"the limit is {MAX_ROWS:,} rows, and {2 * MAX_BYTES:,} bytes unpacked.")
        table = file.read([name for name in file.schema_arrow.names if not name.startswith("__index_level_")])
        ends = edge_columns(table.column_names, options)
        tails, heads = (table.column(i).cast(pa.large_string()).combine_chunks().fill_null("") for i in ends)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read this as Parquet with two columns of ids: {error}") from None
    if (row := max(tails.index("").as_py(), heads.index("").as_py())) >= 0:
        raise InputError(f"row {row + 1:,}: an edge needs two nodes, but one is missing.")
    others = {name: table.column(i).combine_chunks() for i, name in enumerate(table.column_names) if i not in ends}
    return edges_between(tails, heads)._replace(columns=Values(others))
