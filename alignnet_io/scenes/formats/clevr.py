"""Converts the records of CLEVR's scene and question files."""

import pathlib
from collections.abc import Iterator
from typing import Any

from alignnet_io.scenes import limits, records
from alignnet_io.scenes.elements import Attribute, Box, Object, Relation
from alignnet_io.scenes.questions import Program, Question, Step
from alignnet_io.scenes.scene import Scene

_ATTRIBUTE_TYPES = ("size", "color", "material")
IMAGE_KEYS = frozenset(("image_filename", "image_index"))
_NAME_KEYS = frozenset(("name", "names", "label"))
_SCENE_KEYS = frozenset(("objects", "relationships", "directions"))
_OBJECT_KEYS = frozenset(("shape", *_ATTRIBUTE_TYPES, "rotation", "3d_coords", "pixel_coords"))
# CLEVR renders 480 by 320 pixels through a 35 mm lens on a 32 mm sensor.
_WIDTH, _HEIGHT = 480, 320
_FOCAL_LENGTH = _WIDTH * 35 / 32
_COMPARISONS = {"greater_than": "more", "less_than": "fewer", "equal_integer": "as_many"}
_UNCHANGED = ("scene", "union", "intersect", "count", "exist")
_STRUCTURAL_TYPES = {
    "query": "query",
    "exist": "exist",
    "count": "count",
    "equal": "compare_attributes",
    **dict.fromkeys(_COMPARISONS.values(), "compare_counts"),
}


def is_scene(record: dict[str, Any]) -> bool:
    """Whether a scene is CLEVR's, whose objects have shapes in place of names."""
    items = record.get("objects")
    return isinstance(items, list) and (
        any(isinstance(x, dict) and "shape" in x and not x.keys() & _NAME_KEYS for x in items)
        or (isinstance(record.get("relationships"), dict) and bool(record.keys() & IMAGE_KEYS))
    )


def is_question(record: Any) -> bool:
    """Whether a question is CLEVR's: by its program's keys, or else by how it names its image."""
    if not isinstance(record, dict):
        return False
    steps = record.get("program")
    if isinstance(steps, list) and steps and isinstance(steps[0], dict):
        return "operation" not in steps[0]
    return "question" in record and not IMAGE_KEYS.isdisjoint(record)


def scene_id(record: Any) -> str:
    """Returns the id of a scene, or of a question's scene: "CLEVR_val_000100".

    The image's name is used where there is one, as `image_index` restarts in each split.
    """
    if filename := records.optional(records.expect(record, dict, "it"), "image_filename", str):
        return pathlib.PurePosixPath(filename.strip()).stem
    return records.identifier(records.required(record, "image_index"), '"image_index"')


def parse_scene(identifier: str, record: Any) -> Scene:
    """Converts one scene. An object's name is its shape, and its id is its place."""
    items = records.expect(records.required(record, "objects"), list, '"objects"')
    limits.require(len(items), limits.OBJECTS, "objects")
    objects = []
    for place, item in enumerate(items):
        with records.located(f"object {place}"):
            objects.append(_parse_object(str(place), item))
    records.report_unread(record, _SCENE_KEYS, "a CLEVR scene", only_nested=True)
    relations: list[Relation] = []
    for name, rows in sorted(records.optional(record, "relationships", dict).items()):
        with records.located(f'relationship "{name}"'):
            count = sum(len(records.expect(row, list, "a row")) for row in _rows(rows, len(items)))
            limits.require(len(relations) + count, limits.RELATIONS, "relations")
            relations += _parse_relations(records.word(name, "its name"), rows)
    return Scene(tuple(objects), tuple(relations), identifier)


def _parse_object(object_id: str, item: Any) -> Object:
    name = records.word(records.required(item, "shape"), '"shape"')
    attributes = tuple(
        Attribute(records.word(records.required(item, kind), f'"{kind}"'), kind)
        for kind in _ATTRIBUTE_TYPES
    )
    records.report_unread(item, _OBJECT_KEYS, "a CLEVR object")
    return Object(name, attributes, object_id, _estimate_box(item))


def _rows(rows: Any, num_objects: int) -> list[Any]:
    if len(records.expect(rows, list, "it")) != num_objects:
        raise ValueError(f"it has {len(rows)} rows for {num_objects} objects")
    return rows


def _parse_relations(name: str, rows: list[list[Any]]) -> Iterator[Relation]:
    """Row i lists the objects that are left (say) of object i."""
    for target, sources in enumerate(rows):
        for value in sources:
            source = records.index(value, f"an object in row {target}")
            if not 0 <= source < len(rows):
                raise ValueError(
                    f"row {target} names object {source}, but the scene's objects are 0 to "
                    f"{len(rows) - 1}"
                )
            yield Relation(source, name, target)


def _estimate_box(item: dict[str, Any]) -> Box | None:
    """CLEVR has no boxes: projects the object's radius, which is the height of its centre."""
    pixel = records.optional(item, "pixel_coords", list)
    world = records.optional(item, "3d_coords", list)
    if len(pixel) != 3 or len(world) != 3:
        return None
    x, y, depth = (records.number(value, '"pixel_coords"') for value in pixel)
    if depth <= 0:
        return None
    r = _FOCAL_LENGTH * records.number(world[2], '"3d_coords"') / depth
    return (x - r) / _WIDTH, (y - r) / _HEIGHT, (x + r) / _WIDTH, (y + r) / _HEIGHT


def parse_question(position: int, record: Any) -> Question:
    """Converts one question. Its id is its `question_index`, or else its place in the file."""
    text = records.question_text(record)
    program = _translate(records.steps(record.get("program"), '"program"'))
    structural_type = semantic_type = ""
    if program:
        structural_type = _STRUCTURAL_TYPES.get(program[-1].operation, "")
        semantic_type = "rel" if any(step.operation == "sources" for step in program) else "attr"
    return Question(
        id=records.identifier(record.get("question_index", position), '"question_index"'),
        scene_id=scene_id(record),
        text=text,
        answer=records.answer(record),
        structural_type=structural_type,
        semantic_type=semantic_type,
        program=program,
        is_executable=bool(program),
    )


def _translate(functions: list[Any]) -> Program:
    """Rewrites a CLEVR program, depth first from its last function.

    `unique` is dropped, and comparisons read the sets behind the counts or values they compare.
    """
    parsed = []
    for i, function in enumerate(functions):
        with records.located(f"program step {i}"):
            parsed.append(_parse_function(i, function))
    steps: list[Step] = []
    places: dict[int, int] = {}

    def emit(i: int) -> int:
        name, value, inputs, _ = parsed[i]
        if name == "unique" and len(inputs) == 1:
            return emit(inputs[0])
        if i not in places:
            with records.located(f"program step {i}"):
                operation, argument = _operation(name, value)
            if operation == "equal" or name in _COMPARISONS:
                inputs = tuple(k for j in inputs for k in parsed[j].inputs)
            steps.append(Step(operation, argument, tuple([emit(j) for j in inputs])))
            places[i] = len(steps) - 1
        return places[i]

    if parsed:
        emit(len(parsed) - 1)
    return tuple(steps)


def _parse_function(position: int, function: Any) -> Step:
    """Reads the official keys, or those that CLEVR's question generator writes."""
    key = "type" if "type" in records.expect(function, dict, "it") else "function"
    name = records.word(records.required(function, key), f'"{key}"')
    values = records.optional(function, "value_inputs", list)
    values = values or records.optional(function, "side_inputs", list)
    inputs = records.earlier_steps(function, "inputs", position)
    return Step(name, records.word(values[0], "its value") if values else "", inputs)


def _operation(name: str, value: str) -> tuple[str, str]:
    if name in _UNCHANGED or name in _COMPARISONS:
        return _COMPARISONS.get(name, name), ""
    verb, _, kind = name.partition("_")
    if verb in ("filter", "relate") and not value:
        raise ValueError(f'"{name}" has no value')
    if name == "relate":
        return "sources", value
    if kind in ("shape", *_ATTRIBUTE_TYPES):
        if verb == "filter":
            return "filter", value
        if verb in ("query", "same", "equal"):
            return verb, "name" if kind == "shape" else kind
    raise ValueError(f'"{name}" is not one of CLEVR\'s functions')
