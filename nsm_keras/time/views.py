"""A scene of tracks, whose looks come from a few good views of each in the video."""

import collections
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import tensorflow as tf

from alignnet_io.detections import Tracks
from alignnet_io.files.paths import PathLike
from alignnet_io.scenes import History, Object, Relation, Scene, likeliest, probabilities
from nsm_keras.data.open_scenes import OpenScene
from nsm_keras.photos import colors, detector
from nsm_keras.time.interests import Interests
from nsm_keras.time.motion import Clock
from nsm_keras.time.sightings import Sightings

if TYPE_CHECKING:
    from alignnet_io.media.frames import Video

VIEWS, MOST_PHOTOS = 3, 12  # Of each track; and the frames that the vision models are shown.

_SAME_OBJECT = 0.4  # The least IoU of a track's box and a photo's.
_WORTHWHILE = 0.25  # A view counts if it is this good, beside its track's best.
_HAVING = ("wearing", "holding", "carrying", "has", "with", "in")
_FAINTEST = 0.2  # The least chance that a part is there, and is its owner's.
_CORE = 0.6  # The middle part of a box, along each side, that gives the colour.


def scene_from_tracks(
    tracks: Tracks | pd.DataFrame,
    video: "Video | PathLike | None" = None,
    *,
    interests: Interests | None = None,
    weights: PathLike | None = None,
) -> Scene:
    """A scene with time, with one object for each track of what `tf_alignnet.track` returns.

    Args:
        tracks: Of one recording. Its columns of words name and describe the objects.
        video: Its video, which adds the true start and end, and each object's colour.
        interests: What some questions ask about. If they `need_a_look`, the models of `detect` are
            shown a few frames.
        weights: As for `detect`.
    """
    if video is None:
        return Sightings.of(tracks).scene()
    from alignnet_io.media.frames import Video  # It imports PyAV, which photos do not need.

    video = Video.of(video)
    return described(in_video(tracks, video), video, interests, weights)


def in_video(tracks: Tracks | pd.DataFrame, video: "Video") -> Sightings:
    """The sightings in the video's own frames and pixels, from its first frame to its last."""
    from alignnet_vision.video.placement import place

    tracks = Tracks.of(tracks)
    seen, (frames, scale) = Sightings.of(tracks), place(tracks.detections, video)
    seen = seen._replace(
        frames=frames[tracks.detections.by_recording()[0]],
        positions=seen.positions * scale,
        sizes=None if seen.sizes is None else seen.sizes * scale,
        y_down=True,
        camera=seen.camera if (scale == 1).all() else None,
        clock=Clock(np.arange(len(video)), video.times),
        picture=video.size,
    )
    return seen.where(seen.frames < len(video))


def described(
    seen: Sightings, video: "Video", interests: Interests | None, weights: PathLike | None
) -> Scene:
    """The scene of what `in_video` gave, with what its frames show of each object."""
    scene = seen.scene()
    if seen.sizes is None or not scene.objects:
        return scene
    boxes = seen.boxes()
    places = {owner: i for i, owner in enumerate(np.unique(seen.ids[seen.ids >= 0]))}
    looks: dict[int, list[Object]] = collections.defaultdict(list)
    views = dict(good_views(seen, boxes))
    for frame, pixels in video.read(sorted(views)):
        for row in views[frame]:
            looks[places[seen.ids[row]]].append(Object("", _colours(pixels, boxes[row])))
    parts: list[tuple[int, Mapping[str, float], Object]] = []
    if interests is not None and interests.need_a_look:
        photographed: dict[int, list[Object]] = collections.defaultdict(list)
        for frame, pixels in video.read(sorted(list(views)[:MOST_PHOTOS])):
            photo = _photo(pixels, interests, weights)
            for row, found in _matched(views[frame], boxes, photo):
                photographed[owner := places[seen.ids[row]]].append(photo.objects[found])
                parts += [(owner, *part) for part in _parts(photo, found, interests)]
        looks |= photographed
    objects = [_pooled(item, looks[i], interests) for i, item in enumerate(scene.objects)]
    return _with_parts(dataclasses.replace(scene, objects=objects), parts)


def good_views(seen: Sightings, boxes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Frames with their rows, until each track has `VIEWS`. Those that add the most come first.

    A view is good if the box is large, lies within the picture, and no other covers it.
    """
    rows = np.flatnonzero((seen.ids >= 0) & np.isfinite(boxes).all(axis=1))
    frames, frame = np.unique(seen.frames[rows], return_inverse=True)
    owner, boxes = np.unique(seen.ids[rows], return_inverse=True)[1], boxes[rows]
    quality = np.sqrt(_overlaps(boxes, np.array([[0, 0, 1, 1]]))[:, 0]) + 1e-9
    quality *= np.where(((boxes > 0.005) & (boxes < 0.995)).all(axis=1), 1, 0.5)
    by_frame = np.split(np.argsort(frame, kind="stable"), np.bincount(frame).cumsum()[:-1])
    for own in by_frame:
        shared = _overlaps(boxes[own], boxes[own])
        quality[own] *= (
            1e-3 + (2 - shared.sum(axis=1) / (shared.diagonal() + 1e-12)).clip(0, 1) ** 2
        )
    quality /= pd.Series(quality).groupby(owner).transform("max").to_numpy()
    quality[quality < _WORTHWHILE] = 0
    had = np.zeros(owner.max(initial=0) + 1)
    while (gains := quality * (had < VIEWS)[owner] / (1 + had[owner]) ** 2).any():
        chosen = np.bincount(frame, gains).argmax()
        own = by_frame[chosen][gains[by_frame[chosen]] > 0]
        had[owner[own]], quality[by_frame[chosen]] = had[owner[own]] + 1, 0
        yield int(frames[chosen]), rows[own]


def _overlaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """[a, b] the area that each two boxes share."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    return sides.clip(0).prod(axis=2)


def _colours(pixels: np.ndarray, box: np.ndarray) -> dict[str, float]:
    middle, half = (box[:2] + box[2:]) / 2, _CORE * (box[2:] - box[:2]) / 2
    size = np.array(pixels.shape[1::-1])
    left, top = np.floor((middle - half) * size).clip(0, size - 1).astype(int)
    right, bottom = np.ceil((middle + half) * size).astype(int)
    crop = pixels[top : max(bottom, top + 1), left : max(right, left + 1)]
    return colors.main_colors(tf.constant(crop))


def _photo(pixels: np.ndarray, interests: Interests, weights: PathLike | None) -> Scene:
    photo = detector.detect(pixels, weights=weights)
    assert isinstance(photo, OpenScene)
    return photo.with_labels(interests.names, interests.attributes)


def _matched(rows: np.ndarray, boxes: np.ndarray, photo: Scene) -> Iterator[tuple[int, int]]:
    """Each row that the photo has an object for, with that object's place."""
    ours, theirs = boxes[rows], np.array([item.box or (0, 0, 0, 0) for item in photo.objects])
    shared = _overlaps(ours, theirs)
    areas = [(x[:, 2:] - x[:, :2]).prod(axis=1) for x in (ours, theirs)]
    iou = shared / (areas[0][:, None] + areas[1] - shared + 1e-12)
    for row, own in zip(rows.tolist(), iou, strict=True):
        if own.max() >= _SAME_OBJECT:
            yield row, int(own.argmax())


def _parts(
    photo: Scene, owner: int, interests: Interests
) -> Iterator[tuple[Mapping[str, float], Object]]:
    """What an object of a photo wears or has, of the things that are asked about; and how."""
    for source, how, target in photo.relations:
        item = photo.objects[target]
        had = {word: p for word, p in probabilities(how).items() if word in _HAVING}
        is_plain = max(had.values(), default=0) * max(probabilities(item.name).values()) > _FAINTEST
        if source == owner and is_plain and interests.is_part(likeliest(item.name)):
            yield had, item


def _pooled(item: Object, looks: Sequence[Object], interests: Interests | None) -> Object:
    """An object with the mean attributes of its looks, unless the table gave it any of its own.

    A "person" also gets their kinds of person, if a question asks for one.
    """
    attributes = _mean([probabilities(look.attributes) for look in looks])
    stated = probabilities(item.attributes)
    if stated.keys() & set(colors.BASIC):
        attributes = {word: p for word, p in attributes.items() if word not in colors.BASIC}
    item = item._replace(attributes=attributes | dict(stated))
    if interests is None or not interests.asks_for_a_kind_of(name := likeliest(item.name)):
        return item
    names = _mean([probabilities(look.name) for look in looks if look.name])
    kinds = {word: p for word, p in names.items() if word != name and interests.is_a(word, name)}
    total = sum(kinds.values())
    return item._replace(name={word: p / total for word, p in kinds.items()}) if total else item


def _mean(labels: Sequence[Mapping[str, float]]) -> dict[str, float]:
    words = dict.fromkeys(word for each in labels for word in each)
    return {word: sum(each.get(word, 0) for each in labels) / len(labels) for word in words}


def _with_parts(scene: Scene, parts: Sequence[tuple[int, Mapping[str, float], Object]]) -> Scene:
    """The scene with each owner's likeliest part of each name, which moves with the owner."""
    ranked = sorted(
        parts, key=lambda x: max(x[1].values()) * max(probabilities(x[2].name).values())
    )
    best = {(owner, likeliest(item.name)): (how, item) for owner, how, item in ranked}
    if not best or scene.history is None:
        return scene
    objects, relations = list(scene.objects), list(scene.relations)
    for (owner, name), (how, item) in best.items():
        relations += [Relation(owner, how, len(objects)), Relation(len(objects), "of", owner)]
        objects.append(item._replace(id=f"{scene.ids[owner]} {name}", box=objects[owner].box))
    rows, past = [*range(len(scene.objects)), *(owner for owner, _ in best)], scene.history
    boxes, velocities, moving = (x[rows] for x in (past.boxes, past.velocities, past.moving))
    history = History(past.frames, boxes, velocities, moving, past.meetings, past.seconds)
    return Scene(objects, relations, scene.id, history=history)
