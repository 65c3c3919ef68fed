"""A table's rows as numbers: the form in which the tracker and the aligner take them."""

import os
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from alignnet_io.files.paths import PathLike
from alignnet_io.tables.columns import Columns, find_columns
from alignnet_io.tables.dataframes import Table, as_table
from alignnet_io.tables.files import read_table


class Detections(NamedTuple):
    """A table whose columns have roles. All rows are there, in the table's order.

    Attributes:
        table: The table, with the columns that have no role too, such as true ids.
        columns: The roles. `columns.inputs` names the columns of `values`, and `columns.ignored`
            says why each other one is left out.
        frames: float64 [rows]: each row's frame number or time.
        values: float64 [rows, inputs], with NaN for an empty cell.
    """

    table: pd.DataFrame
    columns: Columns
    frames: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, table: Table, columns: Columns) -> Self:
        """Reads the numbers of a table whose roles are known."""
        table = as_table(table)
        return cls(table, columns, columns.frames(table), columns.read(table))


def read_detections(source: Table | PathLike, **roles: Any) -> Detections:
    """Reads a file, a DataFrame or an array, and gives its columns their roles.

    Args:
        source: What `read_table` or `as_table` takes.
        **roles: As for `find_columns`. Name a column of true ids in `ignore`.
    """
    table = read_table(source) if isinstance(source, str | os.PathLike) else as_table(source)
    if not len(table):
        raise ValueError("The table has no rows, so there is nothing to learn from.")
    return Detections.of(table, find_columns(table, **roles))
