"""Splits delimited text into rows of cells. Every reader of such text starts here."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# The number of the line in which a row starts, and its cells.
Row = tuple[int, list[str]]

MAX_LINE = 4_000_000

# The separator is sniffed from this much of the text. More takes seconds on a wide table.
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 50_000
_EXCEL_HINT = re.compile(r'"?sep=."?(?=[\r\n])', re.IGNORECASE)
_TWO_NUMBERS = re.compile(r"\b\d+\W+\d")


class Dialect(NamedTuple):
    """What parts two cells: a separator and, if the file is `padded`, any spaces after it."""

    separator: str
    padded: bool


def split(text: str, separators: str = "\t;|,") -> tuple[str, list[Row]]:
    """What `stream` gives for a whole file."""
    separator, rows = stream(io.StringIO(text, newline=""), separators)
    return separator, list(rows)


def stream(lines: Iterable[str], separators: str = "\t;|,") -> tuple[str, Iterator[Row]]:
    """What `read` gives, with only the separator of its dialect."""
    dialect, rows = read(lines, separators)
    return dialect.separator, rows


def read(lines: Iterable[str], separators: str) -> tuple[Dialect, Iterator[Row]]:
    """The dialect, and each row that is not blank, as it is asked for. Rows may differ in length.

    Args:
        lines: With their endings. A first line such as Excel's `sep=;` is left out.
        separators: Those that may be in use. A space stands for any number of spaces.
    """
    lines, head, filled = iter(lines), list[str](), 0
    while filled < _SAMPLE_LINES and (line := next(lines, None)) is not None:
        head.append(line if head or not _EXCEL_HINT.match(line) else "\n")
        _require_short(line, len(head))
        filled += bool(head[-1].strip())
    dialect = _sniff(list(filter(str.strip, head)), separators)
    return dialect, _rows(itertools.chain(head, lines), dialect)


def _sniff(sample: list[str], separators: str) -> Dialect:
    # The words of a title could outvote the header, which is the line above the first numbers.
    first = next((i for i, line in enumerate(sample) if _TWO_NUMBERS.search(line[:200])), 0)
    sample = sample[max(first - 1, 0) :]
    text = "".join(sample)[:_SAMPLE_CHARACTERS]
    present = [separator for separator in separators if separator in text]
    if len(present) > 1:
        import clevercsv  # Slow to import, and most tables leave no doubt.

        found = clevercsv.Sniffer().sniff(text, list(separators))
        present = [found.delimiter] if found and found.delimiter else []
    separator = present[0] if present else ("," if "," in separators else separators[0])
    padded = any(0 < line.count(separator) == line.count(separator + " ") for line in sample[:2])
    return Dialect(separator, padded or separator == " ")


def _rows(lines: Iterable[str], dialect: Dialect) -> Iterator[Row]:
    number, own = 1, list[str]()  # The line in which the next row starts, and that row's lines.

    def remembered() -> Iterator[str]:
        for line in lines:
            _require_short(line, number)
            own.append(line.strip() + "\n" if dialect.separator == " " else line)
            yield own[-1]

    try:
        for row in _reader(remembered(), dialect):
            if len(own) > 1:
                _require_one_row(own, dialect)
            if "".join(row).strip():
                yield number, row
            number += len(own)
            own.clear()
    except csv.Error as error:
        raise ValueError(
            f"Line {number} cannot be read: {error}. Is a quote left open? Close or remove it."
        ) from error


def _reader(lines: Iterable[str], dialect: Dialect, strict: bool = False) -> Iterator[list[str]]:
    separator, padded = dialect
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)


def _require_short(line: str, number: int) -> None:
    if len(line) > MAX_LINE:
        raise ValueError(
            f"Line {number} is longer than the limit of {MAX_LINE:,} characters. Give each row a "
            "line of its own."
        )


def _require_one_row(lines: list[str], dialect: Dialect) -> None:
    """Raises `csv.Error` unless the quotes that join `lines` close, and swallow no other row."""
    row, separator = next(_reader(lines, dialect, strict=True)), dialect.separator
    # From one stray quote to the next there are at least as many separators as in a row.
    if all(cell.count(separator) < len(row) - 1 for cell in row):
        return
    has_digits = [any(map(str.isdigit, line)) for line in lines]
    for line, numeric in zip(lines[1:], has_digits[1:], strict=True):
        if line.count(separator) >= len(row) - 1 and numeric >= has_digits[0]:
            raise csv.Error(f"a cell runs on over the row {line.strip()[:40]!r}")
