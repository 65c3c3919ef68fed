"""Markdown tables that also read well in a terminal."""

from collections.abc import Iterable, Sequence

from alignnet_io.files.text import printable


def percent(fraction: float | None, digits: int = 2) -> str:
    """A fraction as a percentage without the sign, or a dash where there is no figure."""
    return "-" if fraction is None else f"{100 * fraction:.{digits}f}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table whose first column is aligned left and whose others are aligned right."""
    cells = [[printable(str(cell)).replace("|", "\\|") for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(row: Sequence[str]) -> str:
        rest = [cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True)]
        return "| " + " | ".join([row[0].ljust(widths[0]), *rest]) + " |"

    return "\n".join(map(line, [cells[0], rule, *cells[1:]]))
