"""What a camera and a detector make of a simulated world: a table, and its true ids.

Every number here is a range to draw from, and as wide as is plausible. None is used in tracking.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from alignnet_io.detections import Columns, Detections
from tf_alignnet.tracking.maths import boxes
from tf_alignnet.tracking.maths.neighbours import nearest_in_frame
from tf_alignnet.tracking.prior import worlds
from tf_alignnet.tracking.prior.worlds import Dice, World


class Scene(NamedTuple):
    """A table in the order of its frames, and int [rows, 2]: the objects that each row shows.

    Those are the same twice, unless two have merged. They are negative for clutter: -1, or
    lower for a false detection that may be seen again.
    """

    detections: Detections
    objects: np.ndarray


class _Rows(NamedTuple):
    """Sightings, path after path. `sides` is [rows, 2 * axes]; a point's are its place twice."""

    frames: np.ndarray
    objects: np.ndarray
    sides: np.ndarray
    scores: np.ndarray
    cover: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(field[rows] for field in self))


def scene(seed: int) -> Scene:
    """One of a wide family: boxes or points, in crowds or alone, clean or from a poor detector."""
    dice = Dice(np.random.PCG64(seed))
    while True:
        are_boxes = dice.chance(0.68)
        count = int(dice.scale(1.3, 5.5) if dice.chance(0.4) else dice.scale(4, 26))
        rows = _boxes(dice, count) if are_boxes else _points(dice, count)
        rows = _with_lapses(dice, _with_glitches(dice, rows))
        if len(np.unique(rows.frames)) > 20:
            return _table(dice, _with_clutter(dice, rows, are_boxes), are_boxes)


def _world(dice: Dice, odds: list[float], count: int, axes: int, speed: float) -> World:
    kinds = worlds.troupe, worlds.traffic, worlds.particles, worlds.visitors, worlds.glimpses
    kind = kinds[dice.choice(len(kinds), p=np.array(odds) / sum(odds))]
    world = kind(dice, int(min(dice.scale(60, 400), 2000 / count)), count, axes, speed)
    return (
        worlds.with_cuts(dice, world)
        if kind is worlds.troupe and dice.chance(0.2 if count < 6 else 0.06)
        else world
    )


def _sightings(world: World) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frames, objects and places of the rows."""
    paths, frames = np.nonzero(world.alive.T)
    objects = np.broadcast_to(world.objects, world.alive.shape)[frames, paths]
    return frames, objects, world.places[frames, paths]


def _own(dice: Dice, objects: np.ndarray, width: int) -> np.ndarray:
    """[rows, width]: standard normal numbers that are the same for all rows of an object."""
    return dice.standard_normal((objects.max(initial=0) + 2, width))[objects]


def _points(dice: Dice, count: int) -> _Rows:
    """Points that may blink, and merge when they touch."""
    axes = dice.choice([1, 2, 3], p=[0.04, 0.78, 0.18])
    spacing = count ** (-1 / axes)
    speed = min(spacing * dice.scale(0.015, 0.4), 0.12)
    frames, objects, places = _sightings(_world(dice, [3, 3, 4, 0.5, 1], count, axes, speed))
    if not len(frames):
        return _points(dice, count)
    noise = min(speed * dice.scale(0.01, 1.5), spacing / 10)
    places = places + noise * dice.wander(places.shape, 0.3, dice.uniform(0, 0.7))
    places += _camera(dice, frames, axes, speed, 0.1)
    near, distances = (x[:, 1] for x in nearest_in_frame(frames, places, frames, places, 2))
    touching = distances < dice.chance(0.35) * spacing * dice.uniform(0.05, 0.35)
    touching &= near[near] == np.arange(len(near))
    places = np.where(touching[:, None], (places + places[near]) / 2, places)
    both = np.c_[objects, np.where(touching, objects[near], objects)]
    scores = 2 + dice.wander(frames.shape, 3)
    rows = _Rows(frames, both, np.hstack([places, places]), scores, touching / 2)
    return rows.take(~touching | (objects < objects[near]))


def _boxes(dice: Dice, count: int) -> _Rows:
    """Boxes that change their shape and hide one another, from the side or from above."""
    is_above, is_small = dice.chance(0.2), dice.chance(0.35 if count < 6 else 0.05)
    width = min(
        dice.scale(0.05, 0.5) / count**0.5 if is_above else dice.scale(0.2, 2.4) / count, 0.28
    )
    speed = min(width * (dice.scale(0.025, 0.25) if dice.chance(0.78) else dice.scale(0.2, 3)), 0.1)
    width *= dice.scale(0.1, 0.6) if is_small else 1
    world = _world(
        dice, [6, 6, 1.5 if is_above else 0.2, 2.5 if count < 6 else 0.3, 0.1], count, 2, speed
    )
    frames, objects, places = _sightings(world)
    if not len(frames):
        return _boxes(dice, count)
    lengths = _own(dice, objects, 1) * dice.scale(0.02, 0.25) + _own(dice, objects, 2) * dice.scale(
        0.01, 0.15
    )
    lengths += (
        dice.wander(lengths.shape, dice.scale(10, 200), 0.8) * dice.scale(0.01, 0.3) * [1.3, 1]
    )
    tall = 1 if is_above or dice.chance(0.15) else dice.uniform(1.8, 3)
    lengths, centres = width * np.exp(lengths) * [1, tall], places - 0.5
    depth = _own(dice, objects, 1)
    if not is_above:
        ratio = dice.scale(1.1, 6)
        depth = ratio ** centres[:, 1:].clip(-0.7, 0.7)
        centres[:, 1] = width * tall * (dice.scale(0.5, 10) - lengths[:, 1] / width / tall / 2)
        centres, lengths = centres * [ratio**0.3, 1] / depth, lengths / depth
    centres += _camera(dice, frames, 2, speed, 0.4) * [1, dice.scale(0.05, 1)]
    zoom = np.exp(dice.chance(0.2) * _camera(dice, frames, 1, dice.scale(0.001, 0.02), 1))
    sides = boxes.sides(centres * zoom, lengths * zoom)

    # Limbs move each side on its own.
    limbs = dice.wander(sides.shape, dice.scale(1.5, 25), dice.uniform(0.2, 1)) * dice.scale(
        0.01, 0.25
    )
    limbs += (
        dice.chance(0.5) * dice.scale(0.02, 0.25) * np.sign(dice.wander(sides.shape, 100) - 1.3)
    )
    limbs *= np.tile(lengths * zoom, 2) * np.where([1, 0, 1, 0], 1, dice.uniform(0.1, 1, 4) / tall)
    sides = _proper(sides + limbs, lengths * zoom)
    edge = dice.uniform(0.4, 0.7)
    inside = np.abs(sides[:, ::2].mean(axis=1)) < edge
    if dice.chance(0.6):
        sides[:, ::2] = sides[:, ::2].clip(-edge - width / 10, edge + width / 10)
    rows = _Rows(frames, np.c_[objects, objects], sides, frames * 0.0, frames * 0.0).take(inside)
    return _occluded(dice, rows, depth[inside, 0], is_above) if inside.any() else rows


def _camera(dice: Dice, frames: np.ndarray, axes: int, speed: float, chance: float) -> np.ndarray:
    """[rows, axes]: with that `chance`, a pan, a shake and perhaps a few jolts."""
    shape = (frames.max() + 1, axes)
    steps = dice.wander(shape, dice.scale(2, 40), 0.7) * speed * dice.scale(0.2, 3)
    steps += (
        dice.chance(0.2) * (dice.random((shape[0], 1)) < 0.02) * dice.normal(0, 8 * speed, shape)
    )
    shake = dice.chance(0.4) * dice.wander(shape, dice.scale(0.5, 5)) * speed * dice.scale(0.2, 5)
    path = steps.cumsum(axis=0)
    path = path - path.mean(axis=0)
    return dice.chance(chance) * (path / max(np.abs(path).max() / 0.5, 1) + shake)[frames]


def _proper(sides: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The same boxes, none under a third of these `lengths`."""
    low, high = np.split(sides, 2, axis=1)
    return boxes.sides((low + high) / 2, np.maximum(high - low, lengths / 3))


def _occluded(dice: Dice, rows: _Rows, depth: np.ndarray, is_above: bool) -> _Rows:
    """The boxes that are not hidden, as a detector would bend, score and confuse them."""
    frames, objects, sides, _, _ = rows
    lengths, each = sides[:, 2:] - sides[:, :2], np.arange(len(frames))
    centres = (sides[:, :2] + lengths / 2) / np.median(lengths, axis=0)
    near = nearest_in_frame(frames, centres, frames, centres, 5)[0][:, 1:]
    shares = (
        boxes.intersection(sides[:, None], sides[near])[..., 0] / boxes.volume(sides) * (near >= 0)
    )
    hiding = shares * (depth[near] < depth[:, None])
    cover, front = 1 - np.prod(1 - hiding.clip(0, 1), axis=1), near[each, hiding.argmax(axis=1)]
    crowding, other = shares.max(axis=1), near[each, shares.argmax(axis=1)]
    for _ in range(dice.integers(1, 3) * dice.chance(0.25)):  # A pillar stands in front.
        gap = np.abs(sides[:, ::2].mean(axis=1) - dice.uniform(-0.4, 0.4)) / lengths[:, 0]
        cover = np.maximum(cover, (dice.uniform(0.8, 2) - gap).clip(0, 1))

    is_detected = dice.chance(0.62)
    limit = dice.uniform(0.5, 1) if not is_above or dice.chance(0.5) else 2
    luck = dice.wander(frames.shape, dice.scale(0.7, 6)) * is_detected
    is_seen = cover + dice.uniform(0.05, 0.2) * luck < limit
    if is_above and dice.chance(0.5):  # Two that touch are one blob.
        touching = (crowding > dice.uniform(0.02, 0.3)) & (other[other] == each)
        union = np.c_[
            np.minimum(sides, sides[other])[:, :2], np.maximum(sides, sides[other])[:, 2:]
        ]
        sides = np.where(touching[:, None], union, sides)
        objects = np.c_[objects[:, 0], np.where(touching, objects[other, 0], objects[:, 0])]
        is_seen = ~touching | (objects[:, 0] < objects[:, 1])
    if not is_detected:
        return _Rows(frames, objects, sides, 0 * cover + np.nan, cover).take(is_seen)

    # Each side may be drawn to that of a neighbour, or stop where the one in front begins.
    pull = expit(2 * dice.wander(sides.shape, dice.scale(1, 10)) - dice.uniform(1, 5))
    bent = sides + pull * crowding[:, None].clip(0, 1) * (sides[other] - sides).clip(
        -np.tile(lengths, 2), np.tile(lengths, 2)
    )
    is_left = sides[:, 0] + sides[:, 2] < sides[front, 0] + sides[front, 2]
    lost = cover * lengths[:, 0] * dice.uniform(0, 0.7) * expit(2 * dice.wander(frames.shape, 4))
    bent[:, 0], bent[:, 2] = bent[:, 0] + lost * ~is_left, bent[:, 2] - lost * is_left
    bent[:, 3] -= lengths[:, 1] * cover * dice.uniform(0, 0.5) * (dice.wander(frames.shape, 4) > 1)
    noise = dice.wander(sides.shape, dice.scale(0.3, 2), dice.uniform(0.2, 0.8)) * dice.scale(
        0.006, 0.09
    )
    noise *= np.tile(lengths * [1, dice.uniform(0.25, 1)], 2) * (
        1 + dice.uniform(0, 3) * cover[:, None]
    )
    scores = dice.uniform(1.5, 3.5) + _own(dice, objects[:, 0], 1)[:, 0] * dice.uniform(0.1, 0.8)
    scores -= dice.chance(0.25) * 3 * (_own(dice, objects[:, 0], 1)[:, 0] > 1.2)
    scores -= dice.uniform(1, 4) * (cover / limit) ** 2 + dice.uniform(0.2, 0.7) * luck
    found = _Rows(frames, objects, _proper(bent + noise, lengths), scores, cover)

    # A box between two that overlap, or around a part of one, shows neither.
    is_ghost = dice.wander(frames.shape, dice.scale(0.5, 6)) + 1.5 * crowding > dice.uniform(
        1.8, 4.5
    )
    mix = expit(dice.wander(sides.shape, 5)) * (crowding[:, None] > 0.2)
    ghosts = sides + mix * (sides[other] - sides) + 2 * noise
    ghosts += np.tile(lengths, 2) * dice.wander(sides.shape, 5) * dice.uniform(0.04, 0.2)
    weak = dice.uniform(-3, 0.7) + dice.wander(frames.shape, 2)
    extra = _Rows(frames, 0 * objects - 1, _proper(ghosts, lengths), weak, crowding)
    return _joined(found.take(is_seen), extra.take(is_ghost))


def _joined(first: _Rows, second: _Rows) -> _Rows:
    return _Rows(*map(np.concatenate, zip(first, second, strict=True)))


def _with_glitches(dice: Dice, rows: _Rows) -> _Rows:
    """Perhaps with a few sightings that are far off, as after a slip of a detector or a hand."""
    if len(rows.frames) < 2 or dice.chance(0.55):
        return rows
    low, high = np.split(rows.sides, 2, axis=1)
    is_off = dice.wander(low[:, :1].shape, dice.scale(0.3, 3)) > dice.uniform(2.2, 3.2)
    step = np.median(np.abs(np.diff(low + high, axis=0))) / 2
    sizes = (
        is_off * dice.standard_normal((2, *low.shape)) * np.exp(dice.normal(0, 0.7, is_off.shape))
    )
    centres = (low + high) / 2 + sizes[0] * step * dice.scale(1, 10)
    lengths = (high - low) * np.exp((sizes[1] * dice.scale(0.05, 0.4)).clip(-1, 1))
    return rows._replace(sides=boxes.sides(centres, lengths), cover=rows.cover + 3 * is_off[:, 0])


def _with_lapses(dice: Dice, rows: _Rows) -> _Rows:
    """Less the sightings that are missed for no reason, singly or in spells, and a few frames."""
    if not len(rows.frames):
        return rows
    kept, is_noisy = np.ones(len(rows.frames), bool), np.isfinite(rows.scores).any()
    for chance, span, level in ((0.25 + 0.35 * is_noisy, (0.3, 3), 1.0), (0.25, (5, 150), 0.7)):
        if dice.chance(chance):
            luck = dice.wander(kept.shape, dice.scale(*span))
            if span[0] > 1:  # A long spell has sharp ends.
                luck = np.convolve(luck, np.ones(9) / 9)[: len(kept)]
            kept &= luck < dice.uniform(level, 2.6)
    if dice.chance(0.08):
        kept &= dice.random(rows.frames.max() + 1)[rows.frames] > dice.uniform(0, 0.3)
    return rows.take(kept)


def _with_clutter(dice: Dice, rows: _Rows, are_boxes: bool) -> _Rows:
    """With false detections, most of which are brief."""
    if np.isnan(rows.scores).any() or dice.chance(0.35 if are_boxes else 0.75):
        return rows
    lives = dice.geometric(
        dice.uniform(0.25, 1), 1 + int(len(rows.frames) * dice.scale(0.003, 0.25))
    )
    which, real = np.arange(len(lives)).repeat(lives), rows.sides[rows.objects[:, 0] >= 0]
    frames = (
        dice.choice(rows.frames, len(lives))[which]
        + np.arange(len(which))
        - (lives.cumsum() - lives)[which]
    )
    low, high = np.split(real[dice.integers(len(real), size=len(lives))], 2, axis=1)
    places = (low + high) / 2 + dice.normal(0, dice.scale(0.03, 0.3), low.shape) * real[
        :, : low.shape[1]
    ].std(axis=0) * 3
    lengths = ((high - low) * np.exp(dice.normal(-0.2, 0.3, low.shape)))[which]
    jitter = dice.standard_normal((2, *lengths.shape)) * (0.05 * lengths + 0.002)
    sides = boxes.sides(places[which] + jitter[0], np.abs(lengths + jitter[1] * are_boxes))
    scores = dice.uniform(-2.5, 1) + dice.normal(0, 0.8, len(which))
    return _joined(rows, _Rows(frames, np.c_[-2 - which, -2 - which], sides, scores, 0 * scores))


def _table(dice: Dice, rows: _Rows, are_boxes: bool) -> Scene:
    """The rows as a table, perhaps with scores, an area, features, an embedding or classes."""
    rows = rows.take(~(rows.scores < dice.uniform(-4, 0)))
    objects, count = rows.objects[:, 0], len(rows.frames)
    identities = np.where(objects < 0, objects.max() + 1 + np.arange(count), objects)
    low, high = np.split(rows.sides, 2, axis=1)

    def described(width: int, noise: float) -> np.ndarray:
        drift = dice.wander((count, width), dice.scale(3, 200), dice.uniform(0, 1.3)) * dice.scale(
            0.03, 1.2
        )
        unrest = dice.wander((count, width), 0.5, dice.uniform(0.1, 1)) * (
            noise + dice.random() * rows.cover[:, None]
        )
        return _own(dice, identities, width) + drift + unrest

    parts = {"position": (low + high) / 2, "size": (high - low)[:, : 2 * are_boxes]}
    is_merged = rows.objects[:, 1:] != rows.objects[:, :1]
    area = np.exp(described(1, dice.scale(0.05, 1)) * dice.uniform(0.1, 0.4)) * (1 + is_merged)
    features = [area[:, : dice.chance(0.08 if are_boxes else 0.3)]]
    if not are_boxes and dice.chance(0.1):
        parts["size"], features = area, []
    is_placeless = not are_boxes and dice.chance(0.08)
    if is_placeless or dice.chance(0.17):
        width = int(dice.scale(2, 24))
        mixing = np.eye(width) + dice.chance(0.5) * dice.standard_normal((width, width))
        features.append(described(width, dice.scale(0.02, 0.3 if is_placeless else 1)) @ mixing)
    if is_placeless:
        features.append(parts["position"][:, : 2 * dice.chance(0.5)])
        parts["position"] = parts["position"][:, :0]
    parts["features"] = np.hstack([area[:, :0], *features])
    parts["embedding"] = described(32, dice.scale(0.2, 1.5))[:, : 32 * dice.chance(0.17)]
    labels = np.where(dice.random(count) < dice.scale(0.001, 0.2), np.arange(count), identities)
    parts["category"] = (_own(dice, labels, 1) * dice.uniform(0.5, 2)).round()[
        :, : dice.chance(0.1)
    ]
    is_scored = bool(np.isfinite(rows.scores).all()) and dice.chance(0.9 if are_boxes else 0.3)
    parts["confidence"] = expit(rows.scores)[:, None][:, :is_scored]

    names = {role: tuple(f"{role} {i}" for i in range(x.shape[1])) for role, x in parts.items()}
    single = {role: next(iter(names.pop(role)), None) for role in ("category", "confidence")}
    names["features"] += names["embedding"]
    columns = Columns.from_config({"frame": "frame", **names, **single})
    order = np.lexsort([dice.random(count), rows.frames])
    frames, values = rows.frames[order].astype(float), np.hstack(list(parts.values()))[order]
    table = pd.DataFrame(index=range(count))
    return Scene(Detections(table, columns, frames, values, 0 * order), rows.objects[order])
