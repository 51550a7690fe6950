"""Apache Parquet."""

from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from toolkit import Column, InputError, Table, refuse_dense, refuse_large


def read_parquet(path: Path) -> Table:
    with parquet.ParquetFile(path) as file:
        metadata, schema = file.metadata, file.schema_arrow
        refuse_dense(metadata.num_rows, metadata.num_columns, "The table")
        unpacked = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
        refuse_large(unpacked, "Unpacked, the file")
        # pandas stores an unnamed index as a column, though it was none of the user's.
        names = [name for name in schema.names if not name.startswith("__index_level_")]
        for name in names:
            if pa.types.is_nested(schema.field(name).type):
                raise InputError(f"The column '{name}' holds {schema.field(name).type}, not single values.")
        columns = file.read(names).columns
    return Table.from_columns(
        [_column(cells) for cells in columns],
        names=names,
        nominal={position for position, cells in enumerate(columns) if pa.types.is_dictionary(cells.type)},
    )


def _column(cells: Any) -> Column:
    if pa.types.is_floating(cells.type) or (pa.types.is_integer(cells.type) and not cells.null_count):
        return Column.of(cells.to_numpy())
    encoded = cells.dictionary_encode().combine_chunks()
    distinct = Column.of(encoded.dictionary.to_pylist())
    positions = Column.of(encoded.indices.to_numpy(zero_copy_only=False))
    return Column(positions.translate(distinct.values), distinct.texts)
