"""Reads pretrained word vectors in GloVe's text format."""

from collections.abc import Collection, Iterator

import numpy as np

from alignnet_io.files import compression, paths
from alignnet_io.files.paths import PathLike
from alignnet_io.tables.text import delimited

MAX_BYTES = 16 * 2**30  # Unpacked. GloVe's largest file has 5.6 GB.
MAX_LINE_CHARACTERS = 2**20


def read_word_vectors(path: PathLike, words: Collection[str]) -> dict[str, np.ndarray]:
    """Streams lines of a word and its numbers, and keeps the vectors of `words`.

    The file may be gzipped, and start with a title or word2vec's line of sizes. Where it has a
    word in several letter cases, the lower-case one is taken, or else the first.

    Args:
        path: Such as glove.6B.300d.txt.
        words: In lower case, such as `Vocabulary.words`.
    """
    wanted = set(words)
    vectors: dict[str, np.ndarray] = {}
    exact: set[str] = set()
    separator: str | None = None
    width = 0
    for number, line in enumerate(_lines(path), 1):
        if not width:
            separator = delimited.split(line.replace('"', ""), " \t,;|")[0].strip() or None
            cells = _cells(line, separator)
            if len(cells) < 3 or _numbers(cells[1:]) is None:
                continue
            width = len(cells) - 1
        word = next(iter(line.split(separator, 1)), "").strip(' "')
        if word.lower() not in wanted or word.lower() in exact:
            continue
        cells = _cells(line, separator)
        if len(cells) > width + 1 and _numbers(cells[1:2]) is None:
            continue  # The largest GloVe file has a few entries of several words.
        vector = _numbers(cells[1:])
        if vector is None or len(vector) != width:
            raise ValueError(
                f"{path}, line {number}: expected {word!r} and {width} finite numbers, as in the "
                f"first row, but found {len(cells) - 1} fields: {line[:60]!r}."
            )
        if word == word.lower():
            exact.add(word)
            vectors[word] = vector
        vectors.setdefault(word.lower(), vector)
    if not width:
        raise ValueError(f'{path} has no rows of a word and its numbers, such as "cat 0.1 -0.3".')
    if not vectors:
        raise ValueError(f"{path} has none of the {len(wanted)} words that are needed.")
    return vectors


def _lines(path: PathLike) -> Iterator[str]:
    with compression.open_text(paths.local(path), limit=MAX_BYTES) as stream:
        while line := stream.readline(MAX_LINE_CHARACTERS + 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise ValueError(f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters.")
            yield line.rstrip("\r\n")


def _cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip(' "') for cell in line.rstrip(f"{separator or ''} \t").split(separator)]


def _numbers(cells: list[str]) -> np.ndarray | None:
    try:
        vector = np.array([float(cell.replace(",", ".")) for cell in cells], np.float32)
    except ValueError:
        return None
    return vector if np.isfinite(vector).all() else None
