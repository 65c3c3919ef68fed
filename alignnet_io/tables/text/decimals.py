"""Reads numbers written with either decimal mark, and with or without thousands separators."""

import re
from typing import NamedTuple

import pandas as pd

from alignnet_io.detections.columns import cells, keypoints

_OTHER_MARK = {".": ",", ",": "."}
_NAMES = {".": "point", ",": "comma"}
# In these patterns {0} is the decimal mark and {1} the thousands separator.
_AMBIGUOUS = r"[-+]?[1-9]\d{{0,2}}{0}\d{{3}}"
_DECIMAL = r"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:{1}\d{{3}})+){0}\d+(?:[eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{1}\d{{3}})+(?:{0}\d*)?"
_TWICE_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{1}\d{{3}}){{2,}}"
# Zero and -1 are left out, as they often stand for a missing number among fractions.
_UNDER_A_THOUSAND = r"(?:[-+]?[1-9]\d{1,2}|[-+]?[2-9]|1)"
# A character that no bare number has, or a zero at the start of a code.
_NOT_PLAIN = re.compile(r"[^-+.0-9eE\0]|\x000\d")


class _Evidence(NamedTuple):
    """Of one column: how many cells prove each decimal mark, and which cells could be either."""

    proofs: dict[str, int]
    doubtful: dict[str, pd.Series]


def with_numbers(
    written: pd.DataFrame, separator: str = ",", decimal: str | None = None
) -> tuple[pd.DataFrame, str]:
    """A table of text with numbers in each column that holds only those, and the decimal mark.

    Unless `decimal` is given, a column's own cells prove its mark, or else the other columns' do.
    A number such as 1.001 that nothing settles is refused where the reading would matter.
    """
    if decimal not in (None, *_NAMES):
        raise ValueError(f"decimal must be '.' or ','; got {decimal!r}.")
    columns = [
        column if _is_plain(column) else column.str.strip().str.replace("\N{MINUS SIGN}", "-")
        for _, column in written.items()
    ]
    marks = [decimal or "."] * len(columns)
    if not decimal and (separator != "," or any("," in _joined(c) for c in columns)):
        found = [_evidence(column) for column in columns]
        totals = {mark: sum(each.proofs[mark] for each in found) for mark in _NAMES}
        marks = [_mark(c, each, totals, separator) for c, each in zip(columns, found, strict=True)]
        decimal = "," if totals[","] > totals["."] else "."
    return pd.concat(map(_converted, columns, marks), axis=1), decimal or "."


def _joined(column: pd.Series) -> str:
    """The cells, each after a zero byte. In a wide table, searching this is far quicker."""
    return "\0".join(["", *column.tolist()])


def _is_plain(column: pd.Series) -> bool:
    return not _NOT_PLAIN.search(_joined(column))


def _matches(column: pd.Series, pattern: str, mark: str) -> pd.Series:
    return column.str.fullmatch(pattern.format(re.escape(mark), re.escape(_OTHER_MARK[mark])))


def _evidence(column: pd.Series) -> _Evidence:
    evidence = _Evidence(dict.fromkeys(_NAMES, 0), {})
    for mark, other in _OTHER_MARK.items():
        if column.str.contains(mark, regex=False).any():
            either = _matches(column, _AMBIGUOUS, mark)
            evidence.proofs[mark] += int((_matches(column, _DECIMAL, mark) & ~either).sum())
            # An address such as 10.100.100.100 also looks so, but not in every column's cell.
            if (grouped := _matches(column, _TWICE_GROUPED, other)).any() and not grouped.all():
                evidence.proofs[other] += int(grouped.sum())
            if either.any():
                evidence.doubtful[mark] = either
    return evidence


def _mark(column: pd.Series, own: _Evidence, totals: dict[str, int], separator: str) -> str:
    """A column's decimal mark."""
    proofs = own.proofs if any(own.proofs.values()) else totals
    proven = [mark for mark in _NAMES if proofs[mark]]
    # A coordinate that has only the other mark may be in thousands, or was written by another hand.
    is_odd = len(proven) == 1 and proofs is totals and proven[0] not in own.doubtful
    is_odd = is_odd and bool(own.doubtful) and keypoints.is_coordinate(str(column.name))
    is_odd = is_odd and not column.str.fullmatch(_UNDER_A_THOUSAND).any()
    if len(proven) == 1 and not is_odd:
        return proven[0]
    for mark, either in own.doubtful.items():
        # Points are decimal ones by default. Among commas, or in a column in which every number
        # has one, the other reading is far-fetched, or only changes the unit.
        is_mixed = separator != "," and column.str.fullmatch(_UNDER_A_THOUSAND).any()
        if mark == "," or is_mixed or is_odd or own.proofs[","]:
            row = int(either.to_numpy().argmax())
            raise ValueError(
                f"Column {column.name!r} holds {column.iloc[row]!r} in "
                f"{cells.place(column.to_frame(), row)}, where the {_NAMES[mark]} may mark "
                "decimals or thousands. Give the decimal mark with --decimal=. or --decimal=,"
            )
    return "," if own.proofs[","] else "."


def _converted(column: pd.Series, mark: str) -> pd.Series:
    if mark == "." and _is_plain(column):
        return _numbers(column)
    thousands = f"[{_OTHER_MARK[mark]}'\N{RIGHT SINGLE QUOTATION MARK} \N{NBSP}\u2009\u202f]"
    if column.str.contains(thousands).any():
        grouped = column.str.fullmatch(_GROUPED.format(re.escape(mark), thousands))
        column = column.mask(grouped, column.str.replace(thousands, "", regex=True))
    if mark == ",":
        column = column.mask(_matches(column, _DECIMAL, mark), column.str.replace(",", "."))
    if column.str.fullmatch(r"0\d+").any():  # A code such as 007 stays text.
        return column
    return _numbers(column)


def _numbers(column: pd.Series) -> pd.Series:
    """The numbers, or the text if any cell holds something else."""
    numbers = pd.to_numeric(column, errors="coerce")
    if not numbers.hasnans:
        return numbers
    return numbers if cells.blank(column[numbers.isna().to_numpy()]).all() else column
