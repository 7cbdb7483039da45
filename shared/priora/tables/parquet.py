"""Parquet files, read by Arrow."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from priora.errors import InvalidInput
from priora.tables.blocks import BLOCK_CELLS, TEXT, Block, cell_text
from priora.tables.header import refuse_repeats, unnamed
from priora.tables.options import TableLimits, TableOptions
from priora.text.spelling import text


def read_parquet(file: IO[bytes], options: TableOptions, limits: TableLimits) -> Iterator[Block]:
    try:
        yield from _blocks(file, limits)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        # Arrow reports damage as an OSError without a number. One with a number is the store's.
        if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
            raise
        raise InvalidInput("The file is not Parquet, or is damaged. Export it again.") from error


def _blocks(file: IO[bytes], limits: TableLimits) -> Iterator[Block]:
    metadata = pq.read_metadata(file)
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check(unpacked_bytes=sum(group.total_byte_size for group in groups))
    # Text is read as a dictionary, so that one long cell repeated is measured before it is copied.
    schema = metadata.schema.to_arrow_schema()
    coded = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    parquet = pq.ParquetFile(
        file,
        metadata=metadata,
        read_dictionary=[leaf.path for leaf in metadata.schema if leaf.path not in coded],
        buffer_size=1 << 16,  # streams pages, where the default reads a whole column chunk
        pre_buffer=False,
    )
    rows = unpacked = 0
    size = max(BLOCK_CELLS // max(metadata.num_columns, 1), 1000)  # amortises calls to Arrow
    for batch in parquet.iter_batches(size, use_threads=False):
        batch.validate(full=True)
        table = pa.Table.from_batches([batch])
        while any(map(pa.types.is_struct, table.schema.types)):
            table = table.flatten()
        written = ("" if name.startswith("__index_level_") else name for name in table.column_names)
        names = [text(name) or unnamed(position) for position, name in enumerate(written)]
        refuse_repeats(names, "The file")
        columns = [column.chunk(0) for column in table.columns]
        unpacked += sum(map(_text_bytes, columns))
        limits.check(unpacked_bytes=unpacked)
        yield Block(names, list(map(_cells, columns)), np.arange(len(batch)) + rows + 1)
        rows += len(batch)


def _text_bytes(column: pa.Array) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    lengths = pc.binary_length(column.dictionary).take(column.indices)
    return int(pc.sum(lengths, min_count=0).as_py())


def _cells(column: pa.Array) -> pa.Array:
    """Doubles and ordered categories as they are, and anything else as text.

    A single-precision 5.4 becomes the text "5.4", where a cast would make it 5.400000095.
    """
    kind = column.type
    if pa.types.is_float64(kind) or (pa.types.is_dictionary(kind) and kind.ordered):
        return column
    if not pa.types.is_duration(kind):
        try:
            return column.cast(TEXT).fill_null("")
        except pa.ArrowNotImplementedError, pa.ArrowInvalid:
            pass
    return pa.array(map(cell_text, column.to_pylist()), TEXT)
