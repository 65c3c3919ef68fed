"""Reads the frame column: numbers, dates, clock times and numbered file names."""

import datetime
import re
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells, declared

_DAY = 86_400.0
_UNITS = {
    **dict.fromkeys(["ns", "nsec", "nanos", "nanoseconds"], 1e-9),
    **dict.fromkeys(["us", "µs", "μs", "usec", "micros", "microseconds"], 1e-6),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600.0),
    **dict.fromkeys(["d", "day", "days"], _DAY),
}
# A number is taken for a Unix time if, in one of these units, it lies from 2001 to 2100.
_UNIX_UNITS, _UNIX_YEARS = (1.0, 1e-3, 1e-6, 1e-9), (1e9, 4.1e9)
_COUNTER = re.compile(r"frame|slice|image|img|file|step|time_?point|index|idx|^(f|fr|n|i)$")
_DURATION = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([^\W\d]+)\s*")

_CLOCK = r"^(\d+):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d+))?\s*([AaPp][Mm])?$"
_DAY_AND_MONTH = r"^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d\d)\b,?(.*)$"
_NAMED_MONTH = r"(?i).*\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\d{2}.*"
# The text before the last number of a file's name, and that number. Roboflow adds a hash to it.
NUMBERED_NAME = r"^(.*?)(\d+)(?:_[a-zA-Z]{3,4}\.rf\.\w+)?(?:\.[A-Za-z][A-Za-z0-9]{1,3})?$"
_LOOKS_LIKE_TIME = re.compile(r"\s*(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b|\d+:\d\d|\d+ days?,? )")


class Times(NamedTuple):
    """A column of frame numbers or times.

    Attributes:
        values: float64 [rows]. Dates, and Unix times past `cells.LARGEST`, are seconds since 1970.
        unit: The seconds that one unit of `values` stands for, if that is known.
    """

    values: np.ndarray
    unit: float | None


def read(table: pd.DataFrame, name: str) -> Times:
    """Reads a column in which every cell must hold a frame number or a time."""
    column = cells.column(table, name)
    if (empty := cells.blank(column)).any():
        raise ValueError(
            f"Column {name!r} is empty in {cells.place(table, int(empty.argmax()))}. "
            "Every row needs a frame: fill it in, or remove the row."
        )
    if not len(column):
        return Times(np.zeros(0), None)
    if column.dtype.kind in "Mm":
        return Times(_seconds(column), 1.0)
    values, is_text = cells.parse(column)
    if is_text.mean() > 0.5:
        return _read_text(table, name, column.astype(str).str.strip())
    unit = declared.of(table).time_units.get(name) or _named_unit(name) or _unix_unit(values)
    if unit and unit < 1 and not is_text.any() and cells.LARGEST < values.max() < np.inf:
        return Times(values * unit, 1.0)
    if is_text.any() or cells.are_too_large(values):
        cells.numbers(table, name, cure="Correct that cell, or remove the row.")  # It raises.
    if counts_frames(name):
        return Times(values, None)
    return Times(values, unit or (1.0 if (values != values.round()).any() else None))


def of_one(value: object) -> float:
    """One frame number or time, as `read` would give it."""
    if isinstance(value, int | float | np.integer | np.floating) and np.abs(value) <= cells.LARGEST:
        return float(value)
    try:
        return float(read(pd.DataFrame({"time": [value]}), "time").values[0])
    except ValueError:
        raise ValueError(f"frame must be a finite number, or a time; got {value!r}.") from None


def numbered(name: str) -> tuple[str, int] | None:
    """The text before the number that ends a file's name, and that number, if there is one."""
    match = re.match(NUMBERED_NAME, name)
    return (match[1], int(match[2])) if match else None


def counts_frames(name: str) -> bool:
    """Whether a column's name says that it numbers frames, and does not measure time."""
    return bool(_COUNTER.search(cells.key(name))) and not (
        _named_unit(name) or re.search(r"time(?!_?(point|step))", cells.key(name))
    )


def looks_like_time(cell: str) -> bool:
    """Whether text begins as a date or a clock time does."""
    return bool(_LOOKS_LIKE_TIME.match(cell))


def unit_of(cell: str) -> float | None:
    """The seconds in the unit that a cell such as "(min)" names, in a row of units."""
    return _UNITS.get(cell.strip(" ()[]").lower())


def checked_age(age: object) -> int | str | None:
    """A `max_age` as JSON can hold it: a number of frames, or a duration as text."""
    if isinstance(age, str) and age.strip().isdecimal():
        return int(age)
    if isinstance(age, str | datetime.timedelta):
        return f"{np.format_float_positional(duration(age), trim='-')}s"
    if age is not None and not (isinstance(age, int | np.integer) and age >= 0):
        raise ValueError(
            f"max_age must be a whole number, 0 or more, or a duration such as '2s'; got {age!r}."
        )
    return None if age is None else int(age)


def duration(value: str | datetime.timedelta) -> float:
    """The seconds in a duration such as "2s", "500 ms" or "1.5min"."""
    if isinstance(value, datetime.timedelta) and value >= datetime.timedelta(0):
        return value.total_seconds()
    match = _DURATION.fullmatch(str(value))
    if not match or match[2].lower() not in _UNITS:
        raise ValueError(
            "max_age must be a whole number of frames, or a duration such as 500ms, 2s, 5min or "
            f"1h; got {value!r}."
        )
    return float(match[1]) * _UNITS[match[2].lower()]


def _named_unit(name: str) -> float | None:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return _UNITS.get(words[-1]) if words else None


def _unix_unit(values: np.ndarray) -> float | None:
    first, last = _UNIX_YEARS
    return next((unit for unit in _UNIX_UNITS if first <= values[0] * unit <= last), None)


def _seconds(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0, tz=column.dt.tz).as_unit("s")
    return column.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)


def _read_text(table: pd.DataFrame, name: str, text: pd.Series) -> Times:
    """The first cell decides the form, and every other must have it."""
    first, unit = text.iloc[0], 1.0
    dates = [other for other in cells.names(table) if cells.key(other) == "date" and other != name]
    if re.match(_CLOCK, first) and dates:
        text = cells.column(table, dates[0]).astype(str).str.strip().str.split().str[0] + " " + text
        first = str(text.iloc[0])
    text = text.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    if text.str.match(r"\d+ days?,? ").any():
        values = _seconds(pd.to_timedelta(text, errors="coerce"))
    elif re.match(_CLOCK, first):
        values = _past_midnight(table, name, _clock_times(text))
    elif re.match(r"\d{4}[-/.]\d\d?[-/.]\d|\d{8}T\d", first) or (
        re.match(_NAMED_MONTH, first) and not counts_frames(name)
    ):
        values = _dates(text)
    elif re.match(_DAY_AND_MONTH, first):
        values = _days_and_months(table, name, text)
    elif counts_frames(name):
        numbers = text.str.extract(NUMBERED_NAME)[1]
        return Times(_require_all(table, name, numbers.astype(float).to_numpy()), None)
    else:
        _refuse(table, name, 0, "which is no number, date or clock time")
    return Times(_require_all(table, name, values), unit)


def _require_all(table: pd.DataFrame, name: str, values: np.ndarray) -> np.ndarray:
    if (bad := ~(np.abs(values) <= cells.LARGEST)).any():
        _refuse(table, name, int(bad.argmax()), "which cannot be read as a frame or a time")
    return values


def _dates(text: pd.Series) -> np.ndarray:
    """Seconds since 1970, or NaN. A date without a time zone is taken to be in UTC."""
    values = _seconds(pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")).copy()
    # Other spellings are read one by one, which is slow. A bare number is no date.
    others = np.isnan(values) & text.str.contains(r"\d[-/. ,]+\w+[-/. ,]+\d", na=False).to_numpy()
    if others.any():
        read = pd.to_datetime(text[others], format="mixed", utc=True, errors="coerce")
        values[others] = _seconds(read)
    return values


def _days_and_months(table: pd.DataFrame, name: str, text: pd.Series) -> np.ndarray:
    """Dates such as 01/05/2024, if both orders give the same intervals or only one is valid."""
    one, mark, other, year, rest = (part for _, part in text.str.extract(_DAY_AND_MONTH).items())
    year = year.str.pad(3, fillchar="0").str.pad(4, fillchar="2")

    def read(day: pd.Series, month: pd.Series) -> np.ndarray:
        valid = month.astype(float) <= 12
        return _dates(
            (year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + rest).where(valid)
        )

    day_first = read(one, other)
    if mark.iloc[0] == ".":  # Nobody writes the month first with points.
        return day_first
    month_first = read(other, one)
    if np.isnan(day_first).any() or np.isnan(month_first).any():
        return min(day_first, month_first, key=lambda values: np.isnan(values).sum())
    shift = day_first - month_first
    if (differs := np.abs(shift - shift[0]) > 1).any():
        _refuse(table, name, int(differs.argmax()), "where the day or the month may come first")
    return day_first


def _clock_times(text: pd.Series) -> np.ndarray:
    """Seconds, or NaN. Two fields are hours and minutes, unless some have a fraction."""
    parts = text.str.extract(_CLOCK)
    first, second, third = (parts[i].astype(float).to_numpy() for i in range(3))
    fraction = ("0." + parts[3].fillna("0")).astype(float).to_numpy()
    if np.isnan(third).all() and parts[3].notna().any():
        return 60 * first + second + fraction
    is_pm = (parts[4].str.lower() == "pm").to_numpy(bool, na_value=False)
    hours = np.where(parts[4].notna(), first % 12 + 12 * is_pm, first)
    return 3600 * hours + 60 * second + np.nan_to_num(third) + fraction


def _past_midnight(table: pd.DataFrame, name: str, values: np.ndarray) -> np.ndarray:
    """Clock times with a day added to those after midnight, if the recording passes it."""
    falls = np.diff(values) < -_DAY / 2
    if not falls.any() or not values.max() < _DAY:
        return values
    distinct = np.unique(values)
    gaps = np.diff(distinct)
    if gaps.max() < _DAY / 2:
        _refuse(table, name, int(falls.argmax()) + 1, "which may be on the same day or the next")
    return values + _DAY * (values <= distinct[gaps.argmax()])


def _refuse(table: pd.DataFrame, name: str, row: int, fault: str) -> NoReturn:
    cell = str(cells.column(table, name).iloc[row])[:40]
    raise ValueError(
        f"Column {name!r} holds {cell!r} in {cells.place(table, row)}, {fault}. Write times as in "
        "2024-05-31 14:30:00.25, or name another column with --frame."
    )
