"""Reads the cells of a DataFrame as numbers, with errors that name the column and the row.

A row is named by its index label, and called a line if the index has the name "line".
"""

import functools
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

LARGEST = 1e15

# What tools and people write in a cell that has no value, in lower case.
MISSING = {"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "--", "."}

# With fewer rows than this for each column, as a stream's frame has, columns are taken at once.
_ROWS_A_COLUMN = 100
_CURE = "Correct or empty that cell, or leave the column out with --ignore."


def names(table: pd.DataFrame) -> list[str]:
    """The names of the columns, as text."""
    return [str(label) for label in table.columns.tolist()]


def as_names(given: str | Sequence[str]) -> list[str]:
    """A user's one name, or several, as a list."""
    return [given] if isinstance(given, str) else list(given)


@functools.lru_cache(maxsize=2**15)
def key(name: str) -> str:
    """A name without its case, units and punctuation: 'Position X [µm]' is 'position_x'."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", re.sub(r"[\[(].*?[\])]", "", name))
    return re.sub(r"[\W_°º]+", "_", words.lower()).strip("_")


def listed(items: Sequence[str], most: int = 12) -> str:
    """The first few `items`, for a message."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(repr, items[:most])) + rest


def has(table: pd.DataFrame, name: str) -> bool:
    """Whether a column has this name, but for case and punctuation."""
    return name in table.columns or key(name) in map(key, names(table))


def find(table: pd.DataFrame, name: str) -> str:
    """The column called `name`, or else the only one that differs in case or punctuation alone."""
    if name in table.columns or str(name) in names(table):
        return str(name)
    similar = [other for other in names(table) if key(other) == key(str(name))]
    if len(similar) != 1:
        raise ValueError(f"There is no column {name!r}; the columns are {listed(names(table))}.")
    return similar[0]


def column(table: pd.DataFrame, name: str) -> pd.Series:
    """The one column that `find` finds."""
    name = find(table, name)
    found = table[name] if name in table.columns else table.iloc[:, names(table).index(name)]
    if isinstance(found, pd.DataFrame):
        raise ValueError(f"Two columns are called {name!r}. Rename or remove one.")
    return found


def place(table: pd.DataFrame, row: int) -> str:
    """How a message names the row at position `row`."""
    return f"{'line' if table.index.name == 'line' else 'row'} {table.index[row]}"


def is_empty(table: pd.DataFrame, name: str) -> bool:
    """Whether no cell of a column holds anything."""
    return bool(blank(column(table, name)).all())


def is_numeric(table: pd.DataFrame, name: str) -> bool:
    """Whether most of the cells of a column that hold anything hold a number."""
    values, text = parse(column(table, name))
    return bool(np.sum(~np.isnan(values)) > text.sum())


def blank(cells: pd.Series) -> np.ndarray:
    """bool [rows]: the cells that are empty, or say that they are."""
    if pd.api.types.is_numeric_dtype(cells) or cells.dtype.kind in "Mm":
        return cells.isna().to_numpy()
    which, text = words(cells)
    return text.isna().to_numpy()[which]


def words(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """int [rows]: each cell's place among the column's spellings; and those, trimmed, or empty."""
    which, spellings = pd.factorize(cells.astype(str), use_na_sentinel=False)
    text = pd.Series(spellings, dtype=str).str.strip()
    return which, text.mask(text.str.lower().isin(MISSING))


def parse(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The numbers: float64 [rows], with NaN for any other cell; and which cells hold text."""
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(np.float64, na_value=np.nan), np.zeros(len(cells), bool)
    which, text = words(cells)
    text = text.str.replace("\N{MINUS SIGN}", "-")
    values = pd.to_numeric(text, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    return values[which], (np.isnan(values) & text.notna().to_numpy())[which]


def numbers(table: pd.DataFrame, name: str, cure: str = _CURE) -> np.ndarray:
    """A column as float64 [rows], with NaN for an empty cell. Text or infinity is an error."""
    values = _without_text(table, name, cure)
    require_in_range(table, name, values, cure)
    return values


def matrix(
    table: pd.DataFrame, wanted: Sequence[str], given: Mapping[str, np.ndarray] = {}
) -> np.ndarray:
    """Columns as a new float64 [rows, wanted], with NaN for an empty cell. Text is an error.

    The numbers [rows] of the columns in `given` are taken from there.
    """
    values, left = np.empty((len(table), len(wanted)), order="F"), dict(enumerate(wanted))
    if len(table) < len(wanted) * _ROWS_A_COLUMN and table.columns.is_unique:
        kinds = [dtype.kind for dtype in table.dtypes.tolist()]
        places = {n: i for i, n in enumerate(names(table)) if kinds[i] in "iuf" and n not in given}
        ready = [place for place, name in left.items() if name in places]
        block = table.take([places[left.pop(place)] for place in ready], axis=1)
        values[:, ready] = block.to_numpy(np.float64, na_value=np.nan)
    for place, name in left.items():
        values[:, place] = given[name] if name in given else _without_text(table, name, _CURE)
    return values


def are_too_large(values: np.ndarray) -> bool:
    """Whether any of the values is past `LARGEST`. It makes no copy of them."""
    high, low = (f.reduce(values, axis=None, initial=0.0) for f in (np.fmax, np.fmin))
    return bool(max(high, -low) > LARGEST)


def require_in_range(table: pd.DataFrame, name: str, values: np.ndarray, cure: str = _CURE) -> None:
    """Raises an error if one of a column's `values` [rows] is past `LARGEST`."""
    _require_none(table, name, np.isinf(values), f"which is infinite. {cure}")
    fault = f"which is past the limit of {LARGEST:g}. {cure}"
    _require_none(table, name, np.abs(values) > LARGEST, fault)


def extended(old: pd.Series, new: pd.Series) -> pd.Series:
    """The cells of `old` and then those of `new`, in the type of `old`: whole numbers stay so."""
    if new.dtype != old.dtype:
        if isinstance(old.dtype, np.dtype) and old.dtype.kind in "iub" and new.hasnans:
            old = old.convert_dtypes()
        if not new.count():
            return old.reset_index(drop=True).reindex(range(len(old) + len(new)))
        new = (new.round() if old.dtype.kind in "iu" else new).astype(old.dtype)
    return pd.concat([old, new], ignore_index=True)


def _without_text(table: pd.DataFrame, name: str, cure: str) -> np.ndarray:
    values, is_text = parse(column(table, name))
    _require_none(table, name, is_text, f"which is not a number. {cure}")
    return values


def _require_none(table: pd.DataFrame, name: str, bad: np.ndarray, fault: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        cell = str(column(table, name).iloc[row])[:40]
        raise ValueError(f"Column {name!r} holds {cell!r} in {place(table, row)}, {fault}")
