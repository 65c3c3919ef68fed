"""Parquet, through Arrow. A column goes out in the type that it came in."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from alignnet_io.detections.columns import cells
from alignnet_io.tables import contents, values
from alignnet_io.tables.contents import Contents, Note

# A few stored bytes may stand for much text, so the unpacked size is counted as it is read.
MAX_BYTES = 1_200_000_000

_BATCH_ROWS = 2048


def read(path: Path) -> Contents:
    """The table, with any named index of pandas as its first columns. Its origin is the schema."""
    with path.open("rb") as stream:
        stored = _within_limits(pq.ParquetFile(stream))
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    for counter in (each for each in index if isinstance(each, dict) and each.get("name")):
        counts = range(counter["start"], counter["stop"], counter["step"])
        if len(counts) == len(stored) and counter["name"] not in stored.column_names:
            stored = stored.add_column(0, str(counter["name"]), pa.array(counts, pa.int64()))
    first = [name for name in index if name in stored.column_names]
    if first:
        stored = stored.select([*first, *(n for n in stored.column_names if n not in first)])
    table = values.side_by_side(list(map(values.of_arrow, stored.columns)), stored.column_names)
    own = stored.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    if unnamed := [name for name in first if name.startswith("__index_level_")]:
        table = table.set_index(unnamed).rename_axis([None] * len(unnamed))
        own = own.drop(columns=unnamed)
    return Contents(table, own, origin=stored.schema)


def write(table: pd.DataFrame, typed: pd.DataFrame, origin: object, path: Path) -> list[Note]:
    """Writes `table`. pandas will read it with the types and the index of `typed`, its equal."""
    columns, names = [column for _, column in table.items()], cells.names(table)
    arrays = list(map(_array, columns))
    mixed = [name for name, array in zip(names, arrays, strict=True) if array is None]
    arrays = [_as_text(c) if a is None else a for c, a in zip(columns, arrays, strict=True)]
    metadata = dict(origin.metadata or {}) if isinstance(origin, pa.Schema) else {}
    has_index = isinstance(origin, pa.Schema) and not isinstance(typed.index, pd.RangeIndex)
    empty = values.side_by_side([_for_pandas(column) for _, column in typed.items()], names)
    empty.index = typed.index[:0]
    described = pa.Schema.from_pandas(empty, preserve_index=has_index)
    arrays += [
        pa.array(typed.index.get_level_values(i)) for i in range(len(described) - len(names))
    ]
    with path.open("wb") as stream:
        pq.write_table(
            pa.table(arrays, described.names, metadata=metadata | described.metadata), stream
        )
    remark = f"{cells.listed(mixed)}: a Parquet column has one type, and these have several"
    return [("as text", remark)] if mixed else []


def _within_limits(file: pq.ParquetFile) -> pa.Table:
    about = file.metadata
    contents.require_size(about.num_rows, about.num_columns)
    groups = list(map(about.row_group, range(about.num_row_groups)))
    contents.require_cells(
        sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
    )
    _require_bytes(sum(group.total_byte_size for group in groups))
    batches, size = [], 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        _require_bytes(size := size + batch.nbytes)
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"It unpacks past the limit of {MAX_BYTES:,} bytes. Track it in parts, or keep fewer "
            "columns."
        )


def _for_pandas(column: pd.Series) -> pd.Series:
    """An empty column that tells pandas of any type that Arrow's does not imply."""
    return column[:0].astype(object) if column.dtype.kind == "M" else column[:0]


def _as_text(column: pd.Series) -> pa.Array:
    given = values.of_column(column)
    return pa.array([None if v is None else values.text(v) for v in given], pa.large_string())


def _array(column: pd.Series) -> pa.Array | pa.ChunkedArray | None:
    """The column, or None if no one type holds its cells."""
    if column.dtype != object:
        return pa.array(column)
    given = values.of_column(column)
    words = {value.strip().lower() for value in given if isinstance(value, str)}
    if words and words <= cells.MISSING and any(isinstance(v, int | float) for v in given):
        # Among numbers, a word such as NA is how a spreadsheet spells a null.
        return _array(values.column([None if isinstance(v, str) else v for v in given]))
    try:
        return pa.array(given) if len(set(map(type, given)) - {type(None)}) <= 1 else None
    except (pa.ArrowException, OverflowError):
        return None
