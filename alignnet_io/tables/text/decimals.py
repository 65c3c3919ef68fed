"""Finds each column's decimal mark, and spells its numbers with a point and no other mark."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alignnet_io.detections.columns import keypoints

_OTHER_MARK = {".": ",", ",": "."}
_NAMES = {".": "point", ",": "comma"}
# In these patterns {0} is the decimal mark and {1} the thousands separator.
_AMBIGUOUS = r"[-+]?[1-9]\d{{0,2}}{0}\d{{3}}"
_DECIMAL = r"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:{1}\d{{3}})+){0}\d+(?:[eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{1}\d{{3}})+(?:{0}\d*)?"
_TWICE_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{1}\d{{3}}){{2,}}"
# Zero and -1 are left out, as they often stand for a missing number among fractions.
_UNDER_A_THOUSAND = r"[-+]?[1-9]\d{{1,2}}|[-+]?[2-9]|1"
_SPACES = "'\N{RIGHT SINGLE QUOTATION MARK} \N{NBSP}\u2009\u202f"
# A column that proves its mark in so many first rows is not searched further.
_FIRST_ROWS = 1000


class _Evidence(NamedTuple):
    """Of one column: how many cells prove each decimal mark, and the first that could be either."""

    proofs: dict[str, int]
    doubtful: dict[str, int]


def marks(
    names: Sequence[str], columns: Sequence[pa.ChunkedArray], lines: np.ndarray, separator: str
) -> tuple[list[str], str]:
    """The decimal mark of each column of trimmed text, and that of the table.

    A column's own cells prove its mark, or else the other columns' do. A number such as 1.001 that
    nothing settles is refused where the reading would matter.
    """
    if separator == "," and not any(_has(column, ",") for column in columns):
        return ["."] * len(columns), "."
    found = list(map(_evidence, columns))
    totals = {mark: sum(each.proofs[mark] for each in found) for mark in _NAMES}
    chosen = []
    for name, column, own in zip(names, columns, found, strict=True):
        if (mark := _mark(name, column, own, totals, separator)) is None:
            mark, row = next(iter(own.doubtful.items()))
            raise ValueError(
                f"Column {name!r} holds {column[row].as_py()!r} in line {lines[row]}, where the "
                f"{_NAMES[mark]} may mark decimals or thousands. Give the decimal mark with "
                "--decimal=. or --decimal=,"
            )
        chosen.append(mark)
    return chosen, "," if totals[","] > totals["."] else "."


def plain(column: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """The column with its numbers as a program reads them: "1.200,5" becomes "1200.5"."""
    column = pc.replace_substring(column, "\N{MINUS SIGN}", "-")
    thousands = f"[{_OTHER_MARK[mark]}{_SPACES}]"
    if pc.any(pc.match_substring_regex(column, thousands)).as_py():
        grouped = _matches(column, _GROUPED, mark, thousands)
        column = pc.if_else(grouped, pc.replace_substring_regex(column, thousands, ""), column)
    if mark == ",":
        pointed = pc.replace_substring(column, ",", ".")
        column = pc.if_else(_matches(column, _DECIMAL, mark), pointed, column)
    return column


def _has(column: pa.ChunkedArray, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(column, mark)).as_py())


def _matches(
    column: pa.ChunkedArray, pattern: str, mark: str = ".", thousands: str | None = None
) -> pa.ChunkedArray:
    filled = pattern.format(re.escape(mark), thousands or re.escape(_OTHER_MARK[mark]))
    return pc.match_substring_regex(column, f"^(?:{filled})$")


def _count(mask: pa.ChunkedArray) -> int:
    return int(pc.sum(mask, min_count=0).as_py())


def _evidence(column: pa.ChunkedArray) -> _Evidence:
    if len(column) > _FIRST_ROWS and any(
        (first := _evidence(column[:_FIRST_ROWS])).proofs.values()
    ):
        return first
    evidence = _Evidence(dict.fromkeys(_NAMES, 0), {})
    column = pc.replace_substring(column, "\N{MINUS SIGN}", "-")
    for mark, other in _OTHER_MARK.items():
        if _has(column, mark):
            either = _matches(column, _AMBIGUOUS, mark)
            evidence.proofs[mark] += _count(pc.and_not(_matches(column, _DECIMAL, mark), either))
            # An address such as 10.100.100.100 also looks so, but not in every column's cell.
            evidence.proofs[other] += _count(_matches(column, _TWICE_GROUPED, other)) % len(column)
            if _count(either):
                evidence.doubtful[mark] = pc.index(either, True).as_py()
    return evidence


def _mark(
    name: str, column: pa.ChunkedArray, own: _Evidence, totals: dict[str, int], separator: str
) -> str | None:
    """A column's decimal mark, or None if that is in doubt."""
    is_proven = any(own.proofs.values())
    proven = [mark for mark in _NAMES if (own.proofs if is_proven else totals)[mark]]
    if not own.doubtful or (is_proven and len(proven) == 1):
        return proven[0] if len(proven) == 1 else "," if own.proofs[","] else "."
    has_small = _count(_matches(column, _UNDER_A_THOUSAND)) > 0
    if len(proven) == 1:
        # A coordinate with only the other mark may be in thousands, or written by another hand.
        is_odd = proven[0] not in own.doubtful and keypoints.is_coordinate(name) and not has_small
        return None if is_odd else proven[0]
    # Points are decimal ones by default. Among commas, or in a column in which every number has
    # one, the other reading is far-fetched, or only changes the unit.
    is_mixed = separator != "," and has_small
    return None if "," in own.doubtful or is_mixed or own.proofs[","] else "."
