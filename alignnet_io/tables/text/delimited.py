"""Splits delimited text into rows of cells. Every reader of such text starts here."""

import csv
import io
import itertools
import re
from collections.abc import Iterator

import clevercsv

# The number of the line in which a row starts, and its cells.
Row = tuple[int, list[str]]

# The separator is sniffed from this much of the text. More takes seconds on a wide table.
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 50_000
_EXCEL_HINT = re.compile(r'"?sep=."?(?=[\r\n])', re.IGNORECASE)
_TWO_NUMBERS = re.compile(r"\b\d+\W+\d")


def split(text: str, separators: str = "\t;|,") -> tuple[str, list[Row]]:
    """The separator, and each row that is not blank. Rows may differ in length.

    Args:
        text: A whole file. A first line such as Excel's `sep=;` is left out.
        separators: Those that may be in use. A space stands for any number of spaces.
    """
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    lines = list(io.StringIO(text, newline=""))
    separator = _sniff(lines, separators)
    if separator == " ":
        lines = [line.strip() + "\n" for line in lines]
    return separator, list(_rows(lines, separator))


def _sniff(lines: list[str], separators: str) -> str:
    sample = list(itertools.islice(filter(str.strip, lines), _SAMPLE_LINES))
    # The words of a title could outvote the header, which is the line above the first numbers.
    first = next((i for i, line in enumerate(sample) if _TWO_NUMBERS.search(line[:200])), 0)
    text = "".join(sample[max(first - 1, 0) :])[:_SAMPLE_CHARACTERS]
    dialect = clevercsv.Sniffer().sniff(text, list(separators))
    return (dialect and dialect.delimiter) or ("," if "," in separators else separators[0])


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for row in reader:
            if reader.line_num > done + 1:
                _require_one_row(lines[done : reader.line_num], separator)
            if "".join(row).strip():
                yield done + 1, row
            done = reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"Line {done + 1} cannot be read: {error}. Is a quote left open? Close or remove it."
        ) from error


def _require_one_row(lines: list[str], separator: str) -> None:
    """Raises `csv.Error` unless the quotes that join `lines` close, and swallow no other row."""
    row = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    # From one stray quote to the next there are at least as many separators as in a row.
    if all(cell.count(separator) < len(row) - 1 for cell in row):
        return
    has_digits = [any(map(str.isdigit, line)) for line in lines]
    for line, numeric in zip(lines[1:], has_digits[1:], strict=True):
        if line.count(separator) >= len(row) - 1 and numeric >= has_digits[0]:
            raise csv.Error(f"a cell runs on over the row {line.strip()[:40]!r}")
