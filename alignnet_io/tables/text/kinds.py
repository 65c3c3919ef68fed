"""Gives each column of text its type: whole numbers, other numbers, truth values, or text.

A column becomes numbers only if nothing is lost by that. Codes such as 007, 1E5 or 1.10 beside 1.1
stay text, as do words beside numbers. A column that is named as a place or a score is never a code.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alignnet_io.detections.columns import cells, finding, keypoints, positions, recordings
from alignnet_io.tables import values
from alignnet_io.tables.text import decimals, formulas

_TRUTHS = (("True", "False"), ("TRUE", "FALSE"), ("true", "false"))
_MISSING = pa.array(sorted(cells.MISSING), pa.string())
_CODE_NAME = re.compile(r"(^|_)(id|code|tag|label|name|batch|lot|version|serial|group)$")
# Without a point: a telephone number, a plate such as 1E5, or more digits than a float holds.
_WHOLE_CODE = r"^(\+\d+|\d+[eE]\d+|-?\d{16,})$"
_FLOAT_DIGITS = 17
# So many first cells show, at little cost, that most columns of text are no numbers.
_FIRST_ROWS = 100
# Codes repeat: a column has at most so many, or this share of its rows.
_FEW_CODES, _SHARE_OF_CODES = 256, 0.1


def typed(
    names: Sequence[str],
    columns: Sequence[pa.ChunkedArray],
    lines: np.ndarray,
    separator: str,
    decimal: str | None,
) -> tuple[list[pd.Series], str]:
    """The columns in their types, and the table's decimal mark."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ','; got {decimal!r}.")
    trimmed = list(map(_trimmed, columns))
    marks = [decimal or "."] * len(columns)
    if decimal is None:
        marks, decimal = decimals.marks(names, trimmed, lines, separator)
    return list(map(values.of_arrow, map(_typed, names, columns, trimmed, marks))), decimal


def is_measure(name: str) -> bool:
    """Whether a column is named as a coordinate, a size or a score is."""
    is_score = cells.key(name) in finding.CONFIDENCES
    return is_score or positions.is_usual(name) or keypoints.split_name(name) is not None


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    trimmed = pc.utf8_trim_whitespace(column)
    return column if trimmed.equals(column) else trimmed  # No copy is kept of most columns.


def _typed(
    name: str, written: pa.ChunkedArray, text: pa.ChunkedArray, mark: str
) -> pa.ChunkedArray:
    numbers = _cast(text) if mark == "." else None
    if numbers is None and _mostly_numbers(decimals.plain(text[:_FIRST_ROWS], mark)):
        text, respelled = decimals.plain(text, mark), text
        is_blank = pc.is_in(pc.utf8_lower(text), _MISSING)
        numbers = _cast(pc.if_else(is_blank, None, text))
        if not text.equals(respelled):
            # These are numbers beyond doubt. A stray word among them is refused when it is read.
            return text if numbers is None else numbers
        if not (is_measure(name) or _are_one_blank(pc.unique(text.filter(is_blank)), numbers)):
            numbers = None
    if numbers is not None and not _are_codes(name, text, numbers):
        return numbers
    return _truths_or_text(written)


def _cast(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Whole numbers, or else floats, or else None."""
    for kind in (pa.int64(), pa.float64())[text.null_count == len(text) :]:
        try:
            pc.cast(text[:_FIRST_ROWS], kind)
            return pc.cast(text, kind)
        except pa.ArrowInvalid:
            continue
    return None


def _mostly_numbers(text: pa.ChunkedArray) -> bool:
    given = text.filter(pc.invert(pc.is_in(pc.utf8_lower(text), _MISSING)))
    is_number = pc.match_substring_regex(given, r"(?i)^[-+]?([\d.]+(e[-+]?\d+)?|inf(inity)?)$")
    return 2 * pc.sum(is_number, min_count=0).as_py() >= len(given)


def _are_one_blank(blanks: pa.Array, numbers: pa.ChunkedArray | None) -> bool:
    """Whether empty cells are spelled in one way, and are not a word that fills the column."""
    has_numbers = numbers is not None and numbers.null_count < len(numbers)
    return len(blanks) <= 1 and (has_numbers or blanks.to_pylist() == [""])


def _are_codes(name: str, text: pa.ChunkedArray, numbers: pa.ChunkedArray) -> bool:
    """Whether the `numbers` lose something that the `text` says."""
    if pa.types.is_integer(numbers.type):
        return _any(pc.not_equal(pc.cast(numbers, text.type), text))
    if _any(pc.match_substring_regex(text.filter(_may_be_padded(text)), r"^0\d")):
        return True
    if is_measure(name):
        return False
    points = pc.find_substring(text, ".")
    if _any(pc.match_substring_regex(text.filter(pc.less(points, 0)), _WHOLE_CODE)):
        return True
    return _are_too_long(text) or _keep_last_zeros(name, text, points)


def _may_be_padded(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """The few cells that may begin with a needless zero."""
    return pc.and_not(pc.starts_with(text, "0"), pc.starts_with(text, "0."))


def _are_too_long(text: pa.ChunkedArray) -> bool:
    """Whether a cell without an exponent has more digits than a float holds."""
    long = text.filter(pc.greater(pc.binary_length(text), _FLOAT_DIGITS + 1))
    digits = pc.utf8_trim(pc.replace_substring(long, ".", ""), "-0")
    return _any(
        pc.and_(pc.utf8_is_digit(digits), pc.greater(pc.utf8_length(digits), _FLOAT_DIGITS))
    )


def _keep_last_zeros(name: str, text: pa.ChunkedArray, points: pa.ChunkedArray) -> bool:
    """Whether a zero such as that of 1.10 is part of a code, and does not merely fill a width."""
    has_point = pc.greater_equal(points, 0)
    places = pc.subtract(pc.binary_length(text), points).filter(has_point)
    if not _any(pc.and_(pc.ends_with(text, "0").filter(has_point), pc.greater(places, 2))):
        return False
    if _CODE_NAME.search(cells.key(name)) or recordings.usual_names([name]):
        return True
    if len(pc.unique(places)) == 1 or _any(pc.match_substring(text, "e", ignore_case=True)):
        return False
    return len(pc.unique(text)) <= max(_FEW_CODES, _SHARE_OF_CODES * len(text))


def _truths_or_text(written: pa.ChunkedArray) -> pa.ChunkedArray:
    given = pc.if_else(pc.equal(written, ""), None, written)
    for truths in _TRUTHS:
        if pc.all(pc.is_in(given.drop_null(), pa.array(truths))).as_py():
            return pc.equal(given, truths[0])
    return formulas.unguarded(given)


def _any(mask: pa.ChunkedArray) -> bool:
    return bool(pc.any(mask).as_py())
