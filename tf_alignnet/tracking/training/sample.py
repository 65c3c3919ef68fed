"""The bounded part of a table that fitting looks at."""

import dataclasses
from typing import NamedTuple

import numpy as np

from alignnet_io.detections import Columns, Detections
from tf_alignnet.tracking.cues.motion import USUAL_MAX_AGE
from tf_alignnet.tracking.features.geometry import geometry
from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.features.recordings import MOST_ROWS, Recording, recordings_of

MOST_FRAMES, _MOST_OBJECTS = 2000, 500
# A shared fit looks at as many frames as a fit on the longest recording would, or at this many.
_FEWEST_FRAMES = 500
# Those come from at least this many recordings, unless that leaves each under so many frames.
_FEWEST_RECORDINGS, _SHORTEST_STRETCH = 4, 250


class Excerpt(NamedTuple):
    """Rows that all have a place.

    Attributes:
        recording: The rows.
        raw: [rows, raw]: the outputs of `geometry`, side by side.
        groups: The groups of `raw`.
        span: The longest time that one recording spans in it.
        interval: The usual time between two frames.
    """

    recording: Recording
    raw: np.ndarray
    groups: Layout
    span: float
    interval: float


def excerpt(detections: Detections, max_age: int | None) -> Excerpt:
    """The busiest stretch of frames, or its central region, of the recordings laid end to end."""
    columns, parts = detections.columns, [part for part, _ in recordings_of(detections)]
    stretches = parts if len(parts) == 1 else _stretches(parts)
    whole = stretches[0] if len(parts) == 1 else _joined(stretches, max_age)
    counts = np.minimum(np.diff(whole.starts), _MOST_OBJECTS)
    recording = _busiest(whole, int(np.clip(MOST_ROWS / counts.mean(), 1, MOST_FRAMES)), counts)
    raw, groups = _raw_features(recording, columns)
    kept = np.isfinite(raw[:, : groups.position]).all(axis=1) & np.isfinite(raw).any(axis=1)
    if not kept.any():
        raise ValueError(
            f"No row has numbers in {', '.join(map(repr, columns.position or columns.inputs))}, "
            "so there is nothing to track."
        )
    if (crowd := np.diff(recording.starts).max()) > _MOST_OBJECTS:
        kept &= _central(raw[:, : groups.position or 1], kept, _MOST_OBJECTS / crowd)
    recording = recording.where(kept)
    span = min(np.ptp(recording.frames), max(np.ptp(part.frames) for part in stretches) or np.inf)
    return Excerpt(recording, raw[kept], groups, span, _interval([whole]))


def _stretches(parts: list[Recording]) -> list[Recording]:
    """The busiest stretches of recordings of all sizes."""
    parts = sorted(parts, key=lambda part: -len(part.inputs))
    parts = [part for part in parts if len(part.frames) > 1] or parts[:1]
    lengths = [len(part.frames) for part in parts]
    crowd = min(sum(len(part.inputs) for part in parts) / sum(lengths), _MOST_OBJECTS)
    wanted = min(max(*lengths, _FEWEST_FRAMES), MOST_FRAMES, MOST_ROWS / crowd)
    length = int(max(wanted / min(len(parts), _FEWEST_RECORDINGS), min(_SHORTEST_STRETCH, wanted)))
    count = int(np.clip(round(wanted / np.minimum(lengths, length).mean()), 1, len(parts)))
    chosen = (parts[i * len(parts) // count] for i in range(count))
    return [_busiest(part, length, np.diff(part.starts)) for part in chosen]


def _joined(parts: list[Recording], max_age: int | None) -> Recording:
    """One after another, with pauses that are longer than an object is remembered."""
    pause = np.ceil(_interval(parts) * (max(max_age or 0, USUAL_MAX_AGE) + 2))
    frames, start = [], 0.0
    for part in parts:
        frames.append((part.frames - part.frames[0] + start)[part.ranks])
        start = frames[-1][-1] + pause
    inputs, rows = np.vstack([p.inputs for p in parts]), np.concatenate([p.rows for p in parts])
    return Recording.of(inputs, np.concatenate(frames), rows)


def _busiest(recording: Recording, length: int, counts: np.ndarray) -> Recording:
    """The `length` successive frames whose `counts` [frames] have the greatest sum."""
    length, totals = min(length, len(counts)), np.append(0, np.cumsum(counts))
    first = int(np.argmax(totals[length:] - totals[:-length]))
    return recording.between(first, first + length)


def _interval(recordings: list[Recording]) -> float:
    steps = np.concatenate([np.diff(recording.frames) for recording in recordings])
    return float(np.median(steps)) if len(steps) else 1.0


def _raw_features(recording: Recording, columns: Columns) -> tuple[np.ndarray, Layout]:
    with np.errstate(all="ignore"):
        centre, size, other = geometry(columns, recording.inputs)
    groups = Layout(centre.shape[1], size.shape[1], other.shape[1])
    boxes = groups.size == groups.position > 0 and columns.anchor != "sphere"
    return np.hstack([centre, size, other]), dataclasses.replace(groups, boxes=boxes)


def _central(places: np.ndarray, known: np.ndarray, share: float) -> np.ndarray:
    """bool [rows]: a box about the middle of the `known` places, with this `share` of them."""
    offsets = np.abs(places - np.nanmedian(places[known], axis=0))
    reach = np.max(offsets / (np.nanmean(offsets[known], axis=0) + 1e-30), axis=1)
    return reach <= np.nanquantile(reach[known], share)
