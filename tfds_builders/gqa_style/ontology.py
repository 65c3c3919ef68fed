"""Makes a world from GQA's ontology: objects.txt, attributes.txt and relations.txt.

The ontology gives words, frequencies, categories and attribute types, but not which words go
together, so its scenes have GQA's vocabulary and little common sense.
"""

from __future__ import annotations

import collections
import os
import pathlib
import re
from typing import NamedTuple

from alignnet_io.files import paths
from alignnet_io.scenes.formats import word_tables
from alignnet_io.scenes.ontology import normalize
from tfds_builders.grammar.grounded.world import (
    LEFT_OF,
    RIGHT_OF,
    Name,
    Rule,
    Trait,
    Weighted,
    World,
)

from .built_in import ASKED_AS, SYNONYMS

_FILES = ("objects.txt", "attributes.txt", "relations.txt")
_POSITIONS = ("left", "right", "top", "bottom")
_NOT_CATEGORIES = ("thing", "object", "part")
_ANIMATE = frozenset({"person", "animal", "bird"})
_WORN = frozenset({"clothing", "footwear", "accessory"})
_HELD_OUT = frozenset(
    {"animal", "bird", "food", "fruit", "vegetable", "meat", "dessert", "baked good", "pastry"}
    | {"fast food", "meal", "sauce", "ingredient"}
)
_TYPES_OF_ANIMATE = ("pose", "activity", "sport activity", "face expression", "age", "gender")
_CHANCES = {"color": 0.5, "material": 0.2, "size": 0.12, "": 0.15, "pose": 0.3, "activity": 0.15}
_OTHER_CHANCE = 0.01


class _Entry(NamedTuple):
    name: str
    weight: float
    fields: list[str]


def find_files(source_dir: str | os.PathLike[str]) -> list[pathlib.Path]:
    """Returns the three files, from `source_dir` or its subfolder "ontology"."""
    folder = paths.local(source_dir)
    for candidate in (folder, folder / "ontology"):
        files = [candidate / name for name in _FILES]
        if all(path.is_file() for path in files):
            return files
    missing = ", ".join(name for name in _FILES if not (folder / name).is_file())
    raise FileNotFoundError(f"source_dir={folder} must hold GQA's ontology, but lacks {missing}.")


def read_world(source_dir: str | os.PathLike[str]) -> tuple[World, dict[str, list[str]]]:
    """Reads the ontology. Also gives the words that the world lacks, under the reason."""
    files = find_files(source_dir)
    rows = list(map(_read_entries, files))
    objects, attributes, relations = map(_first_of_each_word, rows)
    adjectives = {entry.name for entry in attributes}.union(_POSITIONS)
    left_out = {
        "names that are also attributes": [x.name for x in objects if x.name in adjectives],
        "names that fit anything": [x.name for x in objects if x.name in _NOT_CATEGORIES],
        "later rows for a word": [
            name
            for entries in rows
            for name, count in collections.Counter(entry.name for entry in entries).items()
            if count > 1
        ],
    }
    names = [
        _name(x) for x in objects if x.name not in adjectives and x.name not in _NOT_CATEGORIES
    ]
    if len(names) < 2:
        raise ValueError(f"{files[0]} needs at least two names that are not also attributes.")
    rules = [_rule(entry) for entry in relations if entry.name not in (LEFT_OF, RIGHT_OF)]
    world = World(names, _traits(attributes), rules, (8, 18), None, _HELD_OUT, SYNONYMS, ASKED_AS)
    return world, left_out


def _traits(attributes: list[_Entry]) -> list[Trait]:
    """Each type with its values. Colour and material come last, as they do before a noun."""
    by_type: dict[str, list[tuple[str, float]]] = {}
    for entry in attributes:
        if entry.name not in _POSITIONS:
            by_type.setdefault(_attribute_type(entry), []).append((entry.name, entry.weight))
    return [
        Trait(
            kind,
            Weighted(values),
            _ANIMATE if kind in _TYPES_OF_ANIMATE else None,
            _CHANCES.get(kind, _OTHER_CHANCE),
        )
        for kind, values in sorted(by_type.items(), key=lambda x: x[0] in ("color", "material"))
    ]


def _read_entries(path: pathlib.Path) -> list[_Entry]:
    entries = []
    for line, name, frequency, fields in word_tables.read(path):
        if not re.fullmatch(r"\d+(\.0{1,2})?", frequency):
            raise ValueError(
                f"{path}, line {line}: expected a name and a whole number for its frequency, but "
                f"found {','.join(filter(None, [name, frequency, *fields]))!r}."
            )
        # Flattened, so that rare words occur too.
        weight = round(max(float(frequency), 20) ** 0.7)
        entries.append(_Entry(name, weight, [field.lower() for field in fields]))
    if not entries:
        raise ValueError(f'{path} has no rows of a name and its frequency, such as "cat,120".')
    return entries


def _first_of_each_word(entries: list[_Entry]) -> list[_Entry]:
    first = {entry.name: entry for entry in reversed(entries)}
    return [entry for entry in entries if first[entry.name] is entry]


def _is_label(field: str) -> bool:
    """Whether a field is a category or a type, and not a flag ("S", "K:bear") or a number."""
    return len(field) > 2 and ":" not in field and not field.isdigit()


def _name(entry: _Entry) -> Name:
    category = next(filter(_is_label, entry.fields), "")
    name = Name(entry.name, "" if category in _NOT_CATEGORIES else category, entry.weight)
    if "p" in entry.fields:
        return name._replace(number="plural")
    return name._replace(number="mass") if "m" in entry.fields else name


def _attribute_type(entry: _Entry) -> str:
    kind = normalize(entry.fields[0].split(",")[0]) if entry.fields else ""
    return kind.replace("sportactivity", "sport activity") if _is_label(kind) else ""


def _rule(entry: _Entry) -> Rule:
    name, last_word = entry.name, entry.name.split()[-1]
    is_action = entry.fields[:1] == ["averb"]
    rule = Rule(name, _ANIMATE if is_action else None, None, "beside", entry.weight)
    if name in ("wearing", "holding", "carrying", "eating"):
        return rule._replace(targets=_WORN if name == "wearing" else None, layout="carrying")
    if last_word in ("on", "above", "over") or name == "on top of":
        return rule._replace(layout="above")
    if last_word in ("under", "below", "beneath", "underneath"):
        return rule._replace(layout="below")
    return rule._replace(layout="within") if last_word in ("in", "inside") else rule
