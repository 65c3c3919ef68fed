"""Makes a staged scene more like a real one: boxes, bystanders, and attributes beside the point."""

import itertools
import random
from typing import NamedTuple

from alignnet_io.scenes import Attribute, Box, Object, Relation, Scene
from alignnet_io.scenes.parses import Parse
from tfds_builders.grammar.everyday import everyday
from tfds_builders.grammar.grounded.world import LEFT_OF, RIGHT_OF
from tfds_builders.grammar.programs import RELATIONS

from .meaning import EverydayExecutor, senses, to_program

_HALVES = {"side": ("left", "right"), "level": ("top", "bottom")}
_CLUTTER = ("material", "size", "shape", "pattern", "state", "activity", "age", "texture", "height")
_MOST_BYSTANDERS, _MOST_CLUTTER = 3, 2
_BOXED = 0.85  # The chance of boxes.
_TRIES = 3


class Dressed(NamedTuple):
    """A scene, and the same objects with what their boxes say stated as attributes and edges."""

    scene: Scene
    facts: Scene


def dressed(
    scene: Scene, parse: Parse, answer: str, rng: random.Random, unstated: float = 0.5
) -> Dressed:
    """A fuller scene, in which the question still has this answer.

    `unstated` is the chance that only the boxes say what is left or right of what.
    """
    meant = {
        concept
        for item in parse.instructions
        for concept in senses(
            "relation" if item.operation in RELATIONS else item.operation, parse.label(item)
        )
    }
    concepts = everyday().thesaurus.concepts
    topics = {parse.argument, *(name for place in meant for name in concepts[place].types)}
    objects = [*scene.objects, *_bystanders(len(scene.objects), meant, rng)]
    if parse.readout != "common":
        objects = [_cluttered(item, meant, topics, rng) for item in objects]
    for _ in range(_TRIES * (rng.random() < _BOXED)):
        boxed = [_boxed(item, rng) for item in objects]
        plain = Scene(boxed, scene.relations)
        if topics.isdisjoint(_HALVES) and not relates_sides(parse):
            return Dressed(plain, plain)
        facts = _stated(plain)
        if _gives(facts, parse, answer):
            edges = [x for x in scene.relations if not _is_side(str(x.name))]
            return Dressed(Scene(boxed, edges) if rng.random() < unstated else plain, facts)
    plain = Scene(objects, scene.relations)
    return Dressed(plain, plain)


def relates_sides(parse: Parse) -> bool:
    """Whether a question has the relation "left of" or "right of"."""
    return any(x.operation in RELATIONS and _is_side(parse.label(x)) for x in parse.instructions)


def _is_side(relation: str) -> bool:
    return any(senses("relation", relation) & senses("relation", x) for x in (LEFT_OF, RIGHT_OF))


def _bystanders(first_id: int, meant: set[int], rng: random.Random) -> list[Object]:
    """Objects that no word of the question describes."""
    world = everyday()
    drawn = rng.sample(world.values_of("name"), rng.randint(0, _MOST_BYSTANDERS))
    names = [world.labels_of(place)[0] for place in drawn]
    names = [name for name in names if meant.isdisjoint(world.implied("name", name))]
    return [Object(name, (), str(first_id + i)) for i, name in enumerate(names)]


def _cluttered(item: Object, meant: set[int], topics: set[str], rng: random.Random) -> Object:
    """With values of properties that the question does not touch."""
    world, attributes = everyday(), item.typed_attributes
    for name in ("color", *rng.sample(_CLUTTER, rng.randint(0, _MOST_CLUTTER))):
        word = world.labels_of(rng.choice(world.values_of(name)))[0]
        is_new = all(name != attribute.type for attribute in attributes)
        is_idle = topics.isdisjoint(world.types("attribute", word))
        if is_new and is_idle and meant.isdisjoint(world.implied("attribute", word)):
            attributes.append(Attribute(word, name))
    return item._replace(attributes=tuple(attributes))


def _boxed(item: Object, rng: random.Random) -> Object:
    """With a box in place of any attribute that says in which half of the picture it is."""
    middle = []
    for name, (lower, _) in _HALVES.items():
        stated = [a.name for a in item.typed_attributes if a.type == name]
        is_lower = senses("attribute", stated[0]) & senses("attribute", lower) if stated else None
        offset = rng.uniform(0.05, 0.4)
        middle.append(
            0.5 - offset if (is_lower if stated else rng.random() < 0.5) else 0.5 + offset
        )
    (x, y), reach = middle, rng.uniform(0.03, 0.1)
    attributes = tuple(a for a in item.typed_attributes if a.type not in _HALVES)
    return item._replace(attributes=attributes, box=(x - reach, y - reach, x + reach, y + reach))


def _stated(scene: Scene) -> Scene:
    middles = [_middle(item.box) for item in scene.objects if item.box]
    objects = []
    for item, middle in zip(scene.objects, middles, strict=True):
        halves = zip(_HALVES.items(), middle, strict=True)
        places = [Attribute(words[at > 0.5], name) for (name, words), at in halves]
        objects.append(item._replace(attributes=(*item.typed_attributes, *places)))
    pairs = itertools.permutations(range(len(objects)), 2)
    edges = [Relation(i, LEFT_OF, j) for i, j in pairs if middles[i][0] < middles[j][0]]
    return Scene(objects, [*scene.relations, *edges])


def _middle(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def _gives(scene: Scene, parse: Parse, answer: str) -> bool:
    program, unique = to_program(parse)
    try:
        given, steps = EverydayExecutor(scene).run(program)
    except ValueError:
        return False
    return given == answer and all(len(steps[place].objects or ()) == 1 for place in unique)
