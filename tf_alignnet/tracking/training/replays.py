"""Occlusion augmentation: replays presumed tracks through the memory, hiding objects on purpose.

A hidden object's row is still known, so showing it again at any frame makes a pair whose answer
is known: this slot, after that long an absence, is that detection.
"""

from typing import NamedTuple

import numpy as np

from tf_alignnet.learning.tracklets import unoccluded
from tf_alignnet.tracking.cues.motion import FrameContext, Slots, frame_context, observe
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.features.recordings import Recording
from tf_alignnet.tracking.step.step import Step

# Every second replay has a narrower view, less up to this share of the rows on either side.
# It is cut along the axis that is longest once each is shrunk at random, by at most this factor.
REPLAYS, _CROP, _SHRINK = 8, 0.2, 0.3
# The first few keep only this share of the frames, which makes fast motion out of slow, and hide
# objects for at most the horizon to this power.
_FAST_REPLAYS, _KEPT_FRAMES, _BRIEF_POWER = 2, 0.7, 0.4
# The replays that keep every frame and the whole view.
PLAIN_REPLAYS = range(_FAST_REPLAYS, REPLAYS, 2)
# The share of objects that are made to look new, and the part of it that the replay itself makes.
BIRTHS, RESTARTS = 0.03, 0.01
# The most moments, and numbers, that are logged. A moment has 2 * detections + this many slots.
_MOMENTS, _MOST_NUMBERS, _SPARE_SLOTS = 4000, 3e7, 32


class Replays(NamedTuple):
    """The memory at many moments, each one frame of one replay.

    Attributes:
        slots: [slots, width]: the occupied slots of all moments, laid out as `Slots`.
        moments: int [slots]: each slot's moment, ascending.
        sources: int [slots]: the row that each slot last took.
        targets: int [slots]: its object's row in the moment's frame, shown or not; or -1.
        contexts: [moments, width]: each moment's `FrameContext`.
        ranks: int [moments]: the rank of each moment's frame.
        replays: int [moments].
        shown: bool [replays, rows]: the rows that each replay showed.
        inside: bool [replays, rows]: the rows in each replay's field of view.
    """

    slots: np.ndarray
    moments: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    contexts: np.ndarray
    ranks: np.ndarray
    replays: np.ndarray
    shown: np.ndarray
    inside: np.ndarray


def replay(
    step: Step, recording: Recording, seen: Seen, tracks: np.ndarray, rng: np.random.Generator
) -> Replays:
    """Replays a recording, whose rows are `seen` and belong to `tracks` [rows], from 0."""
    ranks, layout = recording.ranks, step.layout
    times = (recording.frames - recording.frames[0]) / step.scaling.stride
    places, horizon = seen.values[:, : layout.position], float(step.scaling.horizon)
    inside = np.stack([_field_of_view(places, i % 2 == 1, rng) for i in range(REPLAYS)])
    spells = [horizon**_BRIEF_POWER if i < _FAST_REPLAYS else horizon for i in range(REPLAYS)]
    shown = inside & np.stack([unoccluded(times[ranks], tracks, n, rng) for n in spells])
    shown[:_FAST_REPLAYS] &= (rng.random((_FAST_REPLAYS, len(times))) < _KEPT_FRAMES)[:, ranks]
    # Forgetting an object now and then makes young slots of old ones.
    kept = np.where(rng.random(shown.shape) < RESTARTS, -1, np.arange(len(ranks)))
    wanted = _logged_moments(shown, ranks, sum(Slots.widths(layout.width)), rng)

    memory, logs, contexts = _Memories(step, tracks.max() + 1), [], []
    for rank, (time, part) in enumerate(zip(times, recording.slices(), strict=True)):
        weight = shown[:, part, None].astype(np.float32)
        values, known, strength = (field[part] * weight for field in seen[:3])
        rows = Seen(values, known, strength, shown[:, part])
        context = memory.context(time, rows)
        if wanted[rank].any() or not rank:
            slots, replays, sources, own = memory.rivals(time, tracks[part], wanted[rank])
            targets = np.where(own >= 0, part.start + own, -1)
            logs.append((slots, rank * REPLAYS + replays, sources, targets))
            contexts.append(np.concatenate(context, 2)[wanted[rank], 0])
        memory.write(time, context, rows, tracks[part], kept[:, part])
    slots, moments, sources, targets = map(np.concatenate, zip(*logs, strict=True))
    frames, replays = np.nonzero(wanted)
    moments = np.searchsorted(frames * REPLAYS + replays, moments)
    return Replays(
        slots, moments, sources, targets, np.vstack(contexts), frames, replays, shown, inside
    )


def _logged_moments(
    shown: np.ndarray, ranks: np.ndarray, width: int, rng: np.random.Generator
) -> np.ndarray:
    """bool [frames, replays]: a bounded sample of the moments that show something."""
    frames = ranks[-1] + 1
    busy = np.stack([np.bincount(ranks, row, frames) > 0 for row in shown], axis=1)
    most = _MOST_NUMBERS / (2 * len(ranks) / frames + _SPARE_SLOTS) / width
    wanted = busy & (rng.random(busy.shape) * busy.sum() < min(_MOMENTS, most))
    wanted[0], wanted[-1] = False, busy[-1]
    return wanted


class _Memories:
    """The tracker's memory in each replay, with the matches given: each track has its own slot.

    A slot is written only when its object is shown. In between, only its age and its `carried`
    would change, and both follow from when that was.
    """

    def __init__(self, step: Step, tracks: int) -> None:
        self._layout, self._longest = step.layout, np.float32(step.constraints.longest)
        width = step.layout.width
        self._objects = np.zeros((REPLAYS, tracks, sum(Slots.widths(width))), np.float32)
        # For each slot: the row that it last took or -1, and the time and `_travelled` then.
        self._sources = np.full((REPLAYS, tracks), -1)
        self._times = np.full((REPLAYS, tracks), -1.0)
        self._marks = np.zeros((REPLAYS, tracks, width))
        # For each replay: the common motion so far, its latest time, and the tracks shown then.
        self._travelled, self._latest = np.zeros((REPLAYS, 1, width)), np.full((REPLAYS, 1), np.inf)
        self._recent = np.zeros(1, int)
        self._scene = np.zeros((REPLAYS, 1, width + 2 * step.layout.places), np.float32)

    def context(self, time: float, seen: Seen) -> FrameContext:
        """The context of the next frame, whose rows are `seen` [replays, rows]."""
        elapsed = np.maximum(time - self._latest, 0)[..., None].astype(np.float32)
        recent = self._sources[:, self._recent] >= 0
        recent &= self._times[:, self._recent] == self._latest
        objects = self._objects[:, self._recent] * recent[..., None]
        slots = Slots.of(objects, self._layout.width)
        return frame_context(self._layout, self._scene, elapsed, slots, seen)

    def rivals(self, time: float, tracks: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, ...]:
        """In the `wanted` replays, the slots of these `tracks` and the youngest of the others.

        Returns:
            For each: its numbers, its replay, the row that it last took, and its place in `tracks`
            or -1.
        """
        replays = np.flatnonzero(wanted)
        own = np.full(self._times.shape[1], -1)
        own[tracks] = np.arange(len(tracks))
        ages = time - self._times[replays]
        held = (self._sources[replays] >= 0) & (ages <= self._longest)
        if held.shape[1] > (most := 2 * len(tracks) + _SPARE_SLOTS):
            ages = np.where(held, ages * (own < 0), np.inf)
            held &= ages <= np.partition(ages, most - 1)[:, most - 1, None]
        places, chosen = held.nonzero()
        slots = (replays[places], chosen)
        objects = self._at(time, slots, self._travelled[slots[0], 0])
        return objects, slots[0], self._sources[slots], own[chosen]

    def write(
        self, time: float, context: FrameContext, seen: Seen, tracks: np.ndarray, rows: np.ndarray
    ) -> None:
        """Writes a frame to its `tracks`. A slot whose entry of `rows` is -1 is then forgotten."""
        slots = np.s_[:, tracks]
        held = (self._sources[slots] >= 0) & (time - self._times[slots] <= self._longest)
        objects = self._at(time, slots, self._travelled) * held[..., None]
        parts = Slots.of(objects, self._layout.width)
        parts, velocity = observe(parts, context, *seen[:3])

        busy = seen.mask.any(axis=1)
        self._travelled += velocity * context.elapsed
        self._latest[busy] = time
        self._scene[busy] = np.concatenate([velocity, context.low, context.high], 2)[busy]
        replays, places = seen.mask.nonzero()
        shown = (replays, tracks[places])
        self._objects[shown], self._sources[shown] = (
            np.concatenate(parts, 2)[seen.mask],
            rows[seen.mask],
        )
        self._times[shown], self._marks[shown] = time, self._travelled[replays, 0]
        if busy.any():
            self._recent = np.flatnonzero((self._times == self._latest).any(axis=0))

    def _at(self, time: float, slots: tuple, travelled: np.ndarray) -> np.ndarray:
        """A copy of some slots' numbers, brought up to `time`."""
        objects = self._objects[slots]
        parts = Slots.of(objects, self._layout.width)
        parts.age[..., 0] = time - self._times[slots]
        parts.carried[...] = (travelled - self._marks[slots]) * parts.known
        return objects


def _field_of_view(places: np.ndarray, narrow: bool, rng: np.random.Generator) -> np.ndarray:
    """bool [rows]: the rows within a narrower view, which objects leave and enter again."""
    if not narrow or not places.size:
        return np.ones(len(places), bool)
    along = places[:, np.argmax(places.std(axis=0) * rng.uniform(_SHRINK, 1, places.shape[1]))]
    low, high = np.quantile(along, [_CROP * rng.random(), 1 - _CROP * rng.random()])
    return (along >= low) & (along <= high)
