"""Reads a scene graph in our own form, in GQA's, or in any mix of them and Visual Genome's keys.

Objects are a list, or a mapping from ids. Relations stand in their source object, or beside the
objects. Nothing is left out without an error or a warning.
"""

import functools
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from alignnet_io.scenes import limits, records
from alignnet_io.scenes.elements import (
    Attribute,
    Box,
    Label,
    Labels,
    Object,
    Relation,
    position_attributes,
)

# The keys that each part goes by. The first is the one that a message asks for.
_ID = ("id", "object_id")
_NAME = ("name", "names", "label")
_EDGES = ("relations", "relationships", "edges")
_SOURCE = ("source", "subject_id", "subject", "from")
_PREDICATE = ("name", "predicate", "relation", "label")
_TARGET = ("object", "target", "object_id", "to")
_TYPED = ("color", "size", "material", "shape")
_SETTINGS = ("location", "weather")
_SCENE_KEYS = frozenset(("objects", *_EDGES, *_SETTINGS))
_OBJECT_KEYS = frozenset(
    (*_ID, *_NAME, *_EDGES, *_TYPED, *"xywh", "attributes", "box", "synsets", "merged_object_ids")
)
_EDGE_KEYS = frozenset((*_SOURCE, *_PREDICATE, *_TARGET, "id", "relationship_id", "synsets"))

# GQA's graphs hold millions of attributes and edges, and few distinct ones.
_shared_attribute = functools.lru_cache(maxsize=1 << 12)(Attribute)
_shared_relation = functools.lru_cache(maxsize=1 << 16)(Relation)

_ImageSize = tuple[float, float]  # Width and height, in pixels.


def parse(value: Any) -> tuple[Sequence[Object], Sequence[Relation]]:
    """The objects and the relations of one graph, as parsed from JSON."""
    record = dict(value) if isinstance(value, Mapping) else records.expect(value, dict, "a scene")
    items = _by_id(records.required(record, "objects"))
    # A list is most likely typed by hand. An unknown key is then a slip, and lists stay lists.
    is_list = not isinstance(record["objects"], dict)
    records.report_unread(record, _SCENE_KEYS, "a scene", only_nested=True, refuse=is_list)
    limits.require(
        sum(len(_edges(holder)) for holder in (record, *items.values())),
        limits.RELATIONS,
        "relations",
    )
    places, size = {object_id: i for i, object_id in enumerate(items)}, _image_size(record)
    objects: list[Object] = []
    relations: list[Relation] = []
    for place, (object_id, item) in enumerate(items.items()):
        with records.located(f'object "{object_id}"'):
            objects.append(_object(object_id, item, size, is_list=is_list))
            relations += _relations(item, places, place)
    relations += _relations(record, places, None)
    objects += _setting(record, places)
    limits.check_padded_labels(objects, relations)
    return (objects, relations) if is_list else (tuple(objects), tuple(relations))


def _by_id(given: Any) -> dict[str, dict[str, Any]]:
    """The objects' records. One in a list that has no id goes by its place."""
    is_mapping = isinstance(given, dict)
    entries = given.items() if is_mapping else enumerate(records.expect(given, list, '"objects"'))
    limits.require(len(given), limits.OBJECTS, "objects")
    found: dict[str, dict[str, Any]] = {}
    for key, item in entries:
        records.expect(item, dict, "an object")
        own = None if is_mapping else records.first(item, _ID)
        object_id = sys.intern(records.identifier(key if own is None else own, "an object's id"))
        if object_id in found:
            raise ValueError(f'two objects have the id "{object_id}"')
        found[object_id] = item
    return found


def _image_size(record: dict[str, Any]) -> _ImageSize | None:
    if record.get("width") is None or record.get("height") is None:
        return None
    width, height = (records.number(record[key], f'"{key}"') for key in ("width", "height"))
    if width < 0 or height < 0:
        raise ValueError(f"its size, {width:g} by {height:g}, is negative")
    return (width, height) if width and height else None


def _setting(record: dict[str, Any], places: Mapping[str, int]) -> list[Object]:
    """An object named "scene" for any location and weather. GQA's programs refer to them so."""
    attributes = []
    for kind in _SETTINGS:
        if value := record.get(kind):  # In a few official graphs, {"name": "foggy", "type": ...}.
            name = value.get("name") if isinstance(value, dict) else value
            attributes.append(Attribute(records.word(name, f'"{kind}"'), kind))
    object_id = "scene"
    while object_id in places:
        object_id += "_"
    return [Object("scene", tuple(attributes), object_id)] if attributes else []


def _object(
    object_id: str, item: dict[str, Any], size: _ImageSize | None, *, is_list: bool
) -> Object:
    name = _label(records.required(item, *_NAME), '"name"')
    records.report_unread(item, _OBJECT_KEYS, "an object", refuse=is_list)
    records.report_rivals(item, (_ID, _NAME), "an object")
    words, chances = _attributes(item)
    if box := _box_from_pixels(item, size):
        words += [_shared_attribute(*position) for position in position_attributes(box)]
    words = list(dict.fromkeys(words))
    attributes: Labels = tuple(words)
    if chances:
        attributes = chances | {word.name: 1.0 for word in words}
    elif is_list and not any(word.type for word in words):
        attributes = [word.name for word in words]
    return Object(name, attributes, object_id, box or _box_from_fractions(item.get("box")))


def _label(value: Any, what: str) -> Label:
    """A word, the first of a list of words, or a mapping from words to probabilities."""
    if isinstance(value, dict):
        return _chances(value, what)
    return records.word(value[0] if isinstance(value, list) and value else value, what)


def _chances(given: dict[str, Any], what: str) -> dict[str, float]:
    chances = {records.word(k, what): records.number(p, "a probability") for k, p in given.items()}
    if len(chances) < len(given):
        raise ValueError(f"{what} has two probabilities for one word: {records.show(given)}")
    return chances


def _attributes(item: dict[str, Any]) -> tuple[list[Attribute], dict[str, float]]:
    """The certain attributes, and the probabilities of the others.

    They are written ["red"], {"color": "red"} or {"red": 0.9}, or as the object's own "color".
    """
    given = item.get("attributes")
    if not isinstance(given, dict):
        given = {"": records.optional(item, "attributes", list)}
    by_type = [(key, value) for key, value in given.items() if _holds_words(value)]
    unsure = {key: value for key, value in given.items() if not _holds_words(value)}
    for kind in _TYPED:
        if _holds_words(value := item.get(kind)):
            by_type.append((kind, value))
        elif value is not None:
            records.warn_ignored(kind, "an object", "it holds no word")
    words = [
        _shared_attribute(records.word(word, "an attribute"), str(kind).lower())
        for kind, value in by_type
        for word in ([value] if isinstance(value, str) else value)
    ]
    return words, _chances(unsure, "an attribute")


def _holds_words(value: Any) -> bool:
    is_word = isinstance(value, str) and not records.is_number(value)
    return is_word or isinstance(value, list | tuple)


def _box_from_pixels(item: dict[str, Any], size: _ImageSize | None) -> Box | None:
    """From "x" and "y", the top left corner, and "w" and "h"."""
    if all(item.get(key) is None for key in "xywh"):
        return None
    if size is None:
        warnings.warn(
            'Boxes are ignored, and so left and right, in a scene without "width" and "height".',
            stacklevel=1,
        )
        return None
    if item.get("box") is not None:
        records.warn_ignored("box", "an object", 'it also has "x", "y", "w" and "h"')
    x, y, w, h = (records.number(records.required(item, key), f'"{key}"') for key in "xywh")
    return x / size[0], y / size[1], (x + w) / size[0], (y + h) / size[1]


def _box_from_fractions(box: Any) -> Box | None:
    if box is None:
        return None
    try:
        left, top, right, bottom = map(float, box)
        if -1 <= left <= right <= 2 and -1 <= top <= bottom <= 2:  # A box may pass the border.
            return left, top, right, bottom
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(
        f'"box" is {records.show(box)}; give left, top, right, bottom as fractions of the image'
    )


def _edges(holder: dict[str, Any]) -> list[Any]:
    """The records of the relations that a scene or an object lists."""
    edges: list[Any] = []
    for key in _EDGES:
        if listed := holder.get(key):  # GQA's site shows a mapping; its files have lists.
            is_mapping = isinstance(listed, dict)
            edges += listed.values() if is_mapping else records.expect(listed, list, f'"{key}"')
    return edges


def _relations(
    holder: dict[str, Any], places: Mapping[str, int], own_place: int | None
) -> list[Relation]:
    """The relations that a scene lists, or the object at `own_place`."""
    relations = []
    for i, edge in enumerate(_edges(holder)):
        try:
            relations.append(_relation(edge, places, own_place))
        except ValueError as error:  # `records.located` is too slow for millions of edges.
            raise ValueError(f"relation {i}: {error}") from None
    return relations


def _relation(edge: Any, places: Mapping[str, int], source: int | None) -> Relation:
    if isinstance(edge, list | tuple) and len(edge) == 3:
        edge = dict(zip(("source", "name", "target"), edge, strict=True))
    name = _label(records.required(edge, *_PREDICATE), '"name"')
    if source is None or len(edge) > 2:  # GQA's edges hold only a name and a target.
        records.report_unread(edge, _EDGE_KEYS, "a relation")
        if len(edge) > 3 or source is not None:
            records.report_rivals(edge, (_SOURCE, _PREDICATE, _TARGET), "a relation")
        if source is None or not edge.keys().isdisjoint(_SOURCE):
            source = _end(edge, _SOURCE, places, name)
    make: Any = _shared_relation if isinstance(name, str) else Relation
    return make(source, name, _end(edge, _TARGET, places, name))


def _end(edge: Any, keys: tuple[str, ...], places: Mapping[str, int], name: Label) -> int:
    end = records.identifier(records.required(edge, *keys), "an object's id")
    if end not in places:
        verb = "starts at" if keys is _SOURCE else "leads to"
        raise ValueError(f'{records.show(name)} {verb} object "{end}", which is not in the scene')
    return places[end]
