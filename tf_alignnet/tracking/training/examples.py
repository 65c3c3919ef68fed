"""The aligner's examples: small groups of slots and detections, drawn from the replays."""

from typing import NamedTuple

import numpy as np

from tf_alignnet.tracking.features.layout import Layout, Seen
from tf_alignnet.tracking.features.recordings import Recording
from tf_alignnet.tracking.training.replays import BIRTHS, RESTARTS, Replays

# The most detections and slots in an example.
_SEEN, _SLOTS = 20, 36
# An example shows a hidden object with the probability uniform(0, this) / sqrt(age).
_RETURN_RATE = 1.2
# Of the objects that are new, or absent for more than this age, this share may be moved anywhere.
_TELEPORT_AGE, _TELEPORTS = 5, 0.4
# The share of detections that jump, the longest jump in units, and its factor for each group.
_JUMPS, _LONGEST_JUMP, _JUMP_FACTORS = 0.03, 8, (1, 1, 0.5)


class Examples(NamedTuple):
    """Pairs of small sets, as indices padded with -1.

    Attributes:
        moments: int [examples].
        slots: int [examples, slots]: into `Replays.slots`.
        rows: int [examples, seen]: the detections.
        places: int [examples, seen]: the row whose position each detection takes.
    """

    moments: np.ndarray
    slots: np.ndarray
    rows: np.ndarray
    places: np.ndarray

    def detections(self, seen: Seen, layout: Layout, rng: np.random.Generator) -> Seen:
        """From all rows. Certain links hold no sudden jumps, so a few are added."""
        values, known, strength = (part[self.rows] for part in seen[:3])
        values[..., : layout.position] = seen.values[self.places, : layout.position]
        jumps = (rng.random(strength.shape) < _JUMPS) * _LONGEST_JUMP ** rng.random(strength.shape)
        jumps = jumps * layout.per_feature(*_JUMP_FACTORS)
        values += jumps * rng.standard_normal(values.shape) * known
        return Seen(values, known, strength, self.rows >= 0)


def draw(
    replays: Replays,
    recording: Recording,
    row_places: np.ndarray,
    slot_places: np.ndarray,
    ages: np.ndarray,
    *,
    count: int,
    teleport: bool,
    rng: np.random.Generator,
) -> Examples:
    """Draws `count` local groups of slots and detections, with some hidden objects shown again.

    Args:
        replays: The moments to draw from.
        recording: The rows.
        row_places: [rows, dimensions]: where they are.
        slot_places: [slots, dimensions]: where the replays' slots expect their objects.
        ages: [slots].
        count: How many examples.
        teleport: Whether some objects come back, or are born, at a random place.
        rng: The source of chance.
    """
    bounds = np.searchsorted(replays.moments, np.arange(len(replays.ranks) + 1))
    moments = rng.choice(np.flatnonzero(np.diff(bounds)), count)
    slots, rows, moved = (np.full((count, n), -1) for n in (_SLOTS, _SEEN, _SEEN))
    absences = np.zeros(len(row_places))
    for i, moment in enumerate(moments):
        held = np.arange(bounds[moment], bounds[moment + 1])
        frame = np.arange(*recording.starts[replays.ranks[moment] + np.arange(2)])
        present = held[replays.targets[held] >= 0]
        absences[frame], absences[replays.targets[present]] = 0, ages[present]
        group = _shown(replays, replays.replays[moment], frame, absences[frame], rng)
        held, group = _local(held, group, replays.targets, row_places, slot_places, rng)
        slots[i, : len(held)], rows[i, : len(group)], moved[i, : len(group)] = held, group, group
        if teleport:
            free = (absences[group] > _TELEPORT_AGE) | ~np.isin(group, replays.targets[held])
            jumps = np.flatnonzero(free & (rng.random(len(group)) < _TELEPORTS))
            moved[i, jumps] = rng.integers(len(row_places), size=len(jumps))
    slots, rows, moved = (a[:, : max((a >= 0).sum(axis=1).max(), 1)] for a in (slots, rows, moved))
    return Examples(moments, slots, rows, moved)


def _shown(
    replays: Replays, replay: int, rows: np.ndarray, absences: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Of a frame's `rows`, those in view. Hidden objects come back more readily than in life."""
    back = rng.random(len(rows)) * np.sqrt(np.maximum(absences, 1)) < _RETURN_RATE * rng.random()
    return rows[replays.shown[replay, rows] | (back & replays.inside[replay, rows])]


def _local(
    slots: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    row_places: np.ndarray,
    slot_places: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The slots and rows around a random row, less a few slots, whose objects then look new."""
    anchor = row_places[rng.choice(rows)]
    if len(rows) > _SEEN:
        near = np.argsort(np.square(row_places[rows] - anchor).sum(axis=1))
        slots, rows = slots[~np.isin(targets[slots], rows[near[_SEEN:]])], rows[near[:_SEEN]]
    slots = slots[rng.random(len(slots)) > BIRTHS - RESTARTS]
    if len(slots) > _SLOTS:
        far = np.square(slot_places[slots] - anchor).sum(axis=1)
        slots = slots[np.argsort(far * ~np.isin(targets[slots], rows))[:_SLOTS]]
    return slots, rows
