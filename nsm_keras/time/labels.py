"""Finds the columns of words that name a table's objects, and those that describe them."""

import functools

import numpy as np
import pandas as pd

from alignnet_io.detections import Detections
from alignnet_io.detections.columns import categories, cells, ignoring
from nsm_keras.saving import pretrained

NAME_COLUMNS = ("class", "name", "shape", "category", "type", "label")
_DOUBTFUL = ("name", "type", "label")


def label_columns(detections: Detections) -> list[str | None]:
    """The column that names the objects, or None; then those that describe them."""
    table, columns = detections.table, detections.columns
    words = [
        n
        for n in cells.names(table)
        if not (cells.is_numeric(table, n) or cells.is_empty(table, n))
        and columns.ignored.get(n) != ignoring.AS_ASKED
        and n not in (columns.known, *columns.recording_names(table))
    ]
    described = [
        n
        for n in words
        if n == columns.category or columns.ignored.get(n) == ignoring.NOT_NUMBERS
        if _describes_objects(detections, n)
    ]
    first = _of_names(detections, words, described)
    if first is None and columns.category is not None:
        raise ValueError(
            f"The classes in {columns.category!r} are numbers. Give their words, in a column "
            f"'name' or as --classes=0:person,2:car; or drop them with --ignore={columns.category}."
        )
    return [first, *(n for n in described if n != first)]


def _of_names(detections: Detections, words: list[str], described: list[str]) -> str | None:
    """A category that the user chose; or a column with a usual name; or one that holds nouns.

    A "name" may be "Rex" and a "type" "adult", so these give way to nouns in another column.
    """
    table, category = detections.table, detections.columns.category
    usual = [n for wanted in NAME_COLUMNS for n in words if cells.key(n) == wanted]
    usual += [n for n in words if categories.is_name(n)]
    if category in words and category not in usual:
        return category
    first, varied = next(iter(usual), None), [n for n in described if len(_words(table, n)) > 1]
    rivals = list(dict.fromkeys([*usual, *varied]))
    if rivals == [first] or (first and cells.key(first) not in _DOUBTFUL):
        return first
    return next((n for n in rivals if _are_nouns(_words(table, n))), first)


def _describes_objects(detections: Detections, name: str) -> bool:
    """False for a column of free text, and for one such as the name of each frame's file."""
    codes, distinct = pd.factorize(cells.column(detections.table, name))
    values, pairs = len(distinct), len(np.unique(np.c_[detections.moments, codes], axis=0))
    is_of_frames = values > 2 and values == detections.moments.max() + 1 == pairs < len(detections)
    return values <= categories.MOST and not is_of_frames


def _words(table: pd.DataFrame, name: str) -> set[str]:
    return set(cells.column(table, name).dropna().astype(str).str.strip().str.lower())


def _are_nouns(words: set[str]) -> bool:
    return 2 * len(words & _nouns()) > len(words)


@functools.cache
def _nouns() -> set[str]:
    """The names in the shipped thesaurus that are not also attributes, as "orange" is."""
    senses = pretrained().lexicon.thesaurus.senses
    return {word for kind, word in senses if kind == "name" and ("attribute", word) not in senses}
