"""Reads each word's type, from JSON or a table with a row for each word or a line for each type.

A header tells the layouts apart, or else the places of the types and words that are already known.
A cell that may as well be a remark as a word is refused.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from alignnet_io.files import json_files
from alignnet_io.scenes import records
from alignnet_io.scenes.formats import word_tables
from alignnet_io.scenes.formats.word_tables import FREQUENCY, Entry, Header, singular
from alignnet_io.tables.text.delimited import Row

Known = Mapping[str, Collection[str]]  # Some types, and some words of each.

_REMARK_HEADERS = ("", "note", "remark", "comment", "description", "explanation", "source")
_FLAG = re.compile(r"[A-Za-z](:.*)?|\d+")  # GQA's marks, and its numbered pairs of opposites.
# Punctuation of a sentence, or three words that are not joined as "black and white" is.
_PROSE = re.compile(r"[!?()]|\.$|^(?!\S+ (and|of) \S+$)\S+ \S+ ")
_CURE = (
    'Write one word and its type in each row, such as "red,color", under the header "word,type".'
)


def read(path: Path, known: Known) -> dict[str, str]:
    """Each word's type, both in lower case."""
    content = word_tables.read_text(path)
    if content.lstrip().startswith("{"):
        entries = _from_json(json_files.parse(content, path), path)
    else:
        rows = word_tables.split(content, path)
        with records.located(str(path)):
            entries = _from_rows(rows, known, path)
    if not (types := _types(entries, path)):
        raise ValueError(f'{path} has no rows of a word and its type, such as "red,color".')
    return types


def _types(entries: Sequence[Entry], path: Path) -> dict[str, str]:
    types: dict[str, str] = {}
    halves = []  # The lines with a word and no type, or a type and no word.
    for entry in entries:
        line, word, is_gqa = entry.line, entry.word, bool(entry.frequency)
        place = f"{path}, line {line}" if line else path
        if not (entry.fields or is_gqa) or re.search("[:={}]", word):
            raise ValueError(f"{place}: expected a word and its type, but found {word[:60]!r}.")
        if not word or not (kind := _type_of(entry)):
            halves += [] if is_gqa else [line]  # Many of GQA's words have no type.
        # GQA lists some words twice, the usual meaning first.
        elif types.setdefault(word, kind) != kind and not is_gqa:
            raise ValueError(
                f"{place}: {word!r} is a {kind} here, but a {types[word]} earlier. {_CURE}"
            )
    word_tables.warn_left_out(path, "a row that lacks a word or a type", halves)
    return types


def _type_of(entry: Entry) -> str:
    kind = next(iter(entry.fields), "").split(",")[0].strip()
    if entry.frequency and _FLAG.fullmatch(kind):
        return ""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind).lower()  # "sportActivity"


def _from_json(table: dict[str, Any], path: Path) -> list[Entry]:
    """From {"red": "color"} or {"color": ["red", "blue"]}."""
    entries = []
    for key, value in table.items():
        with records.located(f'{path}: "{key}"'):
            pairs = [(word, key) for word in value] if isinstance(value, list) else [(key, value)]
            for word, kind in pairs:
                kind = records.word(kind, "its type")
                entries.append(Entry(0, records.word(word, "a word"), "", [kind]))
    return entries


def _from_rows(rows: list[Row], known: Known, path: Path) -> list[Entry]:
    if header := word_tables.find_header(rows):
        return _under_header(header, rows, known, path)
    if any(FREQUENCY.fullmatch(cell) for _, row in rows for cell in row[1:2]):
        return word_tables.by_position(rows)
    if _types_head_columns(rows, known):
        return _column_for_each_type(rows, path)
    first, second = ([cell for _, row in rows for cell in row[i : i + 1]] for i in range(2))
    if _count_types(first, known) > _count_types(second, known):
        _require_no_remarks(rows, known)
        return _row_for_each_type(rows)
    entries = word_tables.by_position(rows)
    _require_types_second(entries, known)
    remarks = [entry.line for entry in entries if any(entry.fields[1:])]
    word_tables.warn_left_out(path, "what follows the word and its type", remarks)
    return entries


def _under_header(header: Header, rows: list[Row], known: Known, path: Path) -> list[Entry]:
    titles = [line for line, _ in rows[: header.place]]
    word_tables.warn_left_out(path, "what stands above the header", titles)
    body = header.body(rows)
    # Where the words are the last named column, a row may list several.
    lists_words = header.kind < header.word and not any(header.cells[header.word + 1 :])
    width = header.word if lists_words else max((len(row) for _, row in body), default=0)
    unread = set(range(width)) - {header.word, header.kind, header.frequency}
    _warn_of_columns(unread, header.cells, body, path)
    if not lists_words:
        return [header.entry(*row) for row in body]
    by_type = [(line, [row[header.kind], *row[header.word :]]) for line, row in body]
    if not header.cells[header.word].lower().endswith("s"):
        _require_no_remarks(by_type, known)
    return _row_for_each_type(by_type)


def _row_for_each_type(rows: Sequence[Row]) -> list[Entry]:
    return [Entry(line, word, "", row[:1]) for line, row in rows for word in _words(row[1:])]


def _column_for_each_type(rows: list[Row], path: Path) -> list[Entry]:
    (_, kinds), *body = rows
    typed = {i for i, kind in enumerate(kinds) if singular(kind) not in _REMARK_HEADERS}
    _warn_of_columns(set(range(max(len(row) for _, row in rows))) - typed, kinds, body, path)
    entries = [
        Entry(line, word, "", [kinds[i]])
        for line, row in body
        if row != kinds
        for i, cell in enumerate(row)
        if i in typed
        for word in _words([cell])
    ]
    for line, word, _, [kind] in entries:
        if _PROSE.search(word):
            raise _may_be_remark(line, word, kind)
    return entries


def _types_head_columns(rows: Sequence[Row], known: Known) -> bool:
    """Whether the first row holds two known types, or one with a word of its own below it."""
    top = rows[0][1] if rows else []
    below = (pair for _, row in rows[1:] for pair in zip(top, row, strict=False))
    return _count_types(top, known) > 1 or any(_is_known(w, kind, known) for kind, w in below)


def _require_no_remarks(rows: Sequence[Row], known: Known) -> None:
    """Raises a ValueError unless, in rows of a type and its words, all the cells are words.

    `color,red,blue` shows by a known word past the second column that the rows are lists. A remark
    would then be prose, or stand in a last column that holds no known word and is set apart: by
    empty cells, or by being filled in every row.
    """
    extra = [(line, row, i) for line, row in rows for i in range(2, len(row)) if row[i]]
    sure = {i for _, row, i in extra if any(_is_known(w, row[0], known) for w in _words([row[i]]))}
    last = max((i for _, _, i in extra), default=0)
    fills_last = len(rows) > 1 and sum(i == last for _, _, i in extra) == len(rows)
    for line, row, i in extra:
        is_apart = i not in sure and (not row[i - 1] or (i == last and fills_last))
        if not sure or is_apart or any(map(_PROSE.search, _words([row[i]]))):
            raise _may_be_remark(line, row[i], row[0])


def _require_types_second(entries: Sequence[Entry], known: Known) -> None:
    """Raises a ValueError if the second column may as well hold words as types."""
    plain = [entry for entry in entries if entry.fields and not entry.frequency]
    kinds = [entry.fields[0].lower() for entry in plain]
    if len(set(kinds)) < len(kinds) or any(kind in known for kind in kinds):
        return
    for line, word, _, fields in plain:
        if word.isdigit() or len(_words(fields)) > 1:
            raise ValueError(
                f"line {line} does not show which of {', '.join([word, *fields])[:60]!r} is "
                f"the type. {_CURE}"
            )


def _may_be_remark(line: int, cell: str, kind: str) -> ValueError:
    return ValueError(
        f"line {line} does not show whether {cell[:60]!r} is a {kind[:60]} or a remark. Give each "
        'type a row under the header "type,words", or each word one under "type,word,note".'
    )


def _warn_of_columns(
    places: Collection[int], names: Sequence[str], body: Sequence[Row], path: Path
) -> None:
    """Names the columns at `places` that hold something."""
    filled = [(line, i) for line, row in body for i, cell in enumerate(row) if cell and i in places]
    columns = sorted({i for _, i in filled})
    shown = [repr(names[i]) if i < len(names) and names[i] else str(i + 1) for i in columns]
    lines = sorted({line for line, _ in filled})
    word_tables.warn_left_out(path, f"the column {', '.join(shown)[:200]}", lines)


def _count_types(cells: Iterable[str], known: Known) -> int:
    return sum(singular(cell) in known or cell.lower() in known for cell in cells)


def _is_known(word: str, kind: str, known: Known) -> bool:
    return word.lower() in known.get(singular(kind), ())


def _words(cells: Iterable[str]) -> list[str]:
    """The words of cells such as "red" and "green, blue"."""
    return [word.strip().lower() for cell in cells for word in cell.split(",") if word.strip()]
