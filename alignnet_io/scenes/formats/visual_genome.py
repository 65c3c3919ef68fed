"""Converts the records of Visual Genome's scene graph, object, attribute and relationship files.

They are less tidy than GQA's: an object may be listed twice or only within a relationship, a label
may be blank, and a relationship may name an object that was merged into another or removed.
"""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from alignnet_io.scenes import limits, records
from alignnet_io.scenes.scene import Scene

_ENDS = ("subject", "object")
_LISTS = ("objects", "attributes", "relationships")


def is_scene(record: dict[str, Any]) -> bool:
    """Whether a scene is Visual Genome's, whose objects and relationships carry ids by name."""
    lists = [record[key] for key in _LISTS if isinstance(record.get(key), list)]
    ids = {"object_id", "relationship_id"}
    if "objects" not in record:
        return bool(lists) and "image_id" in record
    has_ids = any(isinstance(x, dict) and ids & x.keys() for items in lists for x in items)
    return has_ids and "image_id" in record and isinstance(record["objects"], list)


def parse_scene(identifier: str, record: dict[str, Any]) -> Scene:
    """Converts one image's record. An object goes by the first of its names."""
    listed = _entries(record, "objects", limits.OBJECTS)
    described = _entries(record, "attributes", limits.OBJECTS)
    edges = _entries(record, "relationships", limits.RELATIONS)
    inner = [edge[end] for edge in edges for end in _ENDS if isinstance(edge.get(end), dict)]
    objects, merged = _distinct_objects([*listed, *described, *inner])
    relations = list(_triples(edges, merged | {key: key for key in objects}))
    rest = {key: value for key, value in record.items() if key not in _LISTS}
    return Scene.from_dict(rest | {"objects": objects, "relationships": relations}, identifier)


def unpack_questions(listed: Iterable[Any]) -> Iterator[Any]:
    """Each record; or, for an image of Visual Genome's, its questions."""
    for record in listed:
        is_image = isinstance(record, dict) and isinstance(record.get("qas"), list)
        yield from record["qas"] if is_image else [record]


def _entries(record: dict[str, Any], key: str, limit: int) -> list[dict[str, Any]]:
    entries = records.optional(record, key, list)
    limits.require(len(entries), limit, key)
    return [records.expect(entry, dict, f'an entry of "{key}"') for entry in entries]


def _distinct_objects(
    items: Iterable[dict[str, Any]],
) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
    """The objects by id, with all their attributes; and the id that each merged id became."""
    objects: dict[str, dict[str, Any]] = {}
    merged: dict[str, str] = {}
    for item in items:
        key = _id(item)
        known = objects.setdefault(merged.get(key, key), item | {"attributes": []})
        known["attributes"] += filter(_is_filled, records.optional(item, "attributes", list))
        merged |= {_id(old): key for old in records.optional(item, "merged_object_ids", list)}
    return objects, merged


def _triples(edges: Iterable[dict[str, Any]], current_ids: dict[str, str]) -> Iterator[list[Any]]:
    """[source, predicate, target] for each relationship that has all three."""
    for edge in edges:
        ends = (_id(records.required(edge, f"{end}_id", end)) for end in _ENDS)
        source, target = map(current_ids.get, ends)
        name = records.required(edge, "predicate", "name")
        if source and target and _is_filled(name):
            yield [source, name, target]
        else:
            warnings.warn(
                "Relationships with a blank predicate or a missing object are ignored.",
                stacklevel=1,
            )


def _id(value: Any) -> str:
    given = records.required(value, "object_id", "id") if isinstance(value, dict) else value
    return records.identifier(given, '"object_id"')


def _is_filled(label: Any) -> bool:
    return not isinstance(label, str) or bool(label.strip())
