"""Draws scenes: each object stands alone, or is attached by a relation to an earlier one."""

from __future__ import annotations

import itertools
import random

from alignnet_io.scenes import Attribute, Box, Object, Relation, Scene, position_attributes
from tfds_builders.grammar.grounded.world import (
    CONVERSES,
    LEFT_OF,
    RIGHT_OF,
    Categories,
    Name,
    World,
)

_ATTACH_CHANCE = 0.85
# Namesakes are what make attributes and relations necessary to tell objects apart.
_NAMESAKE_CHANCE = 0.3
_SCALES = {"above": 0.5, "below": 0.5, "within": 0.5, "carrying": 0.4, "beside": 1.0}


def draw_scene(world: World, scene_id: str, rng: random.Random) -> Scene:
    """Returns a scene, its objects and relations in random order."""
    names: list[Name] = []
    boxes: list[Box] = []
    edges: list[Relation] = []
    for new in range(rng.randint(*world.num_objects)):
        anchor = rng.randrange(new) if new else 0
        rules = world.rules_at[names[anchor].category] if new else None
        if not rules or rng.random() > _ATTACH_CHANCE:
            names.append(_draw_name(world, world.standalone, names, rng))
            size = rng.uniform(0.12, 0.25), rng.uniform(0.12, 0.25)
            boxes.append(_box(rng.uniform(0.1, 0.9), rng.uniform(0.2, 0.8), *size))
            continue
        rule = rules.draw(rng)
        carried = rule.layout == "carrying"
        names.append(_draw_name(world, rule.targets if carried else rule.sources, names, rng))
        boxes.append(_place(rule.layout, boxes[anchor], rng))
        source, target = (anchor, new) if carried else (new, anchor)
        edges.append(Relation(source, rule.name, target))
        if rule.name in CONVERSES:
            edges.append(Relation(target, CONVERSES[rule.name], source))
    for (i, a), (j, b) in itertools.permutations(enumerate(boxes), 2):
        if a[2] < b[0] and a[1] < b[3] and b[1] < a[3]:  # Apart, and level with each other.
            edges += [Relation(i, LEFT_OF, j), Relation(j, RIGHT_OF, i)]

    order = rng.sample(range(len(names)), len(names))
    objects = tuple(
        Object(names[i].word, _attributes(world, names[i], boxes[i], rng), str(place), boxes[i])
        for place, i in enumerate(order)
    )
    relations = [Relation(order.index(s), name, order.index(t)) for s, name, t in edges]
    rng.shuffle(relations)
    return Scene(objects, tuple(relations), scene_id)


def _draw_name(world: World, categories: Categories, taken: list[Name], rng: random.Random) -> Name:
    fitting = [name for name in taken if categories is None or name.category in categories]
    if fitting and rng.random() < _NAMESAKE_CHANCE:
        return rng.choice(fitting)
    return world.names_in(categories).draw(rng)


def _attributes(world: World, name: Name, box: Box, rng: random.Random) -> tuple[Attribute, ...]:
    traits = world.traits_of[name.category].values()
    drawn = [Attribute(t.values.draw(rng), t.type) for t in traits if rng.random() < t.chance]
    return (*drawn, *position_attributes(box))


def _place(layout: str, anchor: Box, rng: random.Random) -> Box:
    left, top, right, bottom = anchor
    scale = _SCALES[layout] * rng.uniform(0.8, 1.1)
    width, height = (right - left) * scale, (bottom - top) * scale
    x = rng.uniform(left + width / 2, right - width / 2)
    y = rng.uniform(top + height / 2, bottom - height / 2)
    if layout == "above":
        y = top - 0.4 * height
    elif layout == "below":
        y = bottom + 0.4 * height
    elif layout == "beside":
        x += rng.uniform(-1.5, 1.5) * width
        y += rng.uniform(-1, 1) * height
    return _box(x, y, width, height)


def _box(x: float, y: float, width: float, height: float) -> Box:
    """Centres a box as near to (x, y) as the image allows, on a grid that float32 holds exactly."""
    width, height = (min(max(size, 0.02), 0.5) for size in (width, height))
    x = min(max(x - width / 2, 0), 1 - width)
    y = min(max(y - height / 2, 0), 1 - height)
    left, top, right, bottom = (round(edge * 512) / 512 for edge in (x, y, x + width, y + height))
    return left, top, right, bottom
