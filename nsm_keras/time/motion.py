"""Judges from tracks when each object is in view, moves and meets another.

No length is set in advance. Each is a multiple of the table's own noise, sizes or usual speed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from alignnet_io.scenes import History, Meeting
from alignnet_io.scenes.history import spans_of

MOST_CELLS = 100_000  # Objects times moments. A longer recording is looked at less often.
_MOST_BRIEF = 0.2  # The share of the stays in view that may then be shorter than a moment.

# A gap is the detector's fault if it is this short, or if misses alone would give it this often.
_BRIEF_STEPS, _BRIEF_SECONDS, _BY_CHANCE = 2, 1.0, 0.01
_COVERED, _MOSTLY = 0.3, 0.7  # So is one in which so much of a box is covered, so much of the time.
_SIGNIFICANT = 4.0  # Standard deviations of the noise.
_SLOWEST = 0.1  # Of the usual speed: anything slower stands still.
_SHORTEST = 0.25  # Of an object's size: a shorter motion is a wobble.
_SOFTNESS = 0.1  # In the logarithm of any of these ratios.
_LONGEST_REACH = 8  # The most steps over which a velocity is measured.
_REBOUND = 0.3  # A collision takes at least this share of the speed at which two close in.


class Paths(NamedTuple):
    """The sightings of one recording that have an object and a position, in the order of time.

    Attributes:
        frames: [rows] whole numbers.
        owners: [rows] places among the objects.
        places: [rows, (right, down)] of the centres, with the camera's motion taken out.
        sizes: [rows, 2] in the same unit, or NaN for points.
        boxes: [rows, 4] as `Object.box`.
    """

    frames: np.ndarray
    owners: np.ndarray
    places: np.ndarray
    sizes: np.ndarray
    boxes: np.ndarray


class Clock(NamedTuple):
    """Frames of a recording, among them its first and its last, and their seconds if known."""

    frames: np.ndarray
    seconds: np.ndarray | None = None


def history_of(paths: Paths, objects: int, clock: Clock) -> History:
    """The history of so many objects."""
    seen = np.unique(paths.frames)
    step = int(np.median(np.diff(seen))) if len(seen) > 1 else 1
    first, last = int(clock.frames[0]), int(clock.frames[-1])
    stride = step * max(1, -(-(last - first) * objects // (step * MOST_CELLS)))
    frames = np.append(np.arange(first, last, stride), last).astype(float)
    seconds = None if clock.seconds is None else np.interp(frames, clock.frames, clock.seconds)
    rate = 1.0 if seconds is None or last == first else (last - first) / np.ptp(seconds)

    diameters = _diameters(paths)
    stays = list(_stays(paths, step, rate * _BRIEF_SECONDS * (seconds is not None)))
    lengths = np.array([np.ptp(paths.frames[rows]) + step for rows, _ in stays])
    if stride > step and np.sum(lengths < stride) > max(1, _MOST_BRIEF * len(stays)):
        raise ValueError(
            f"A scene of {objects:,} objects keeps one frame in {stride:,}, and many of these are "
            "in view for less. Ask about a shorter part of the recording."
        )
    gauge = _Gauge.of(paths, diameters, stays, step)
    values = np.full([objects, len(frames), 10], np.nan)
    for rows, slack in stays:
        times, feet = (
            paths.frames[rows],
            paths.places[rows] + np.nan_to_num(paths.sizes[rows]) * [0, 0.5],
        )
        motion = gauge.motion(times, paths.places[rows], np.median(diameters[rows]))
        own = np.column_stack([paths.boxes[rows], *motion, feet, diameters[rows]])
        start = first if times[0] - first <= slack else times[0]
        end = last if last - times[-1] <= slack else times[-1]
        inside = np.flatnonzero((frames >= start) & (frames <= end))
        inside = inside if len(inside) else np.abs(frames - times[0]).argmin(keepdims=True)
        values[paths.owners[rows[0]], inside] = _interpolated(frames[inside], times, own)
    boxes, velocities, moving, feet, reach = np.split(values, [4, 6, 7, 9], axis=2)
    meetings = _meetings(feet, reach[..., 0], gauge, stride)
    velocities, moving = rate * np.nan_to_num(velocities), np.nan_to_num(moving[..., 0]).clip(0, 1)
    return History(frames, boxes, velocities, moving, list(meetings), seconds)


def _interpolated(times: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """[times, columns] on the lines between `values`, whose rows are at the `known` times."""
    return np.column_stack([np.interp(times, known, column) for column in values.T])


def _diameters(paths: Paths) -> np.ndarray:
    """[rows] the root of a box's area. A point's is half the usual way to its nearest neighbour."""
    with np.errstate(invalid="ignore"):
        diameters = np.sqrt(np.abs(paths.sizes.prod(axis=1)))
    if (is_box := diameters > 0).any():
        return np.where(is_box, diameters, np.median(diameters[is_box]))
    extent = float(np.hypot(*np.ptp(paths.places, axis=0))) if len(diameters) else 0.0
    apart = np.column_stack([paths.places, 2 * (extent or 1) * paths.frames])
    nearest = KDTree(apart).query(apart, [2], distance_upper_bound=1.5 * extent)[0]
    nearest = nearest[np.isfinite(nearest) & (nearest > 0)]
    return np.full(len(diameters), np.median(nearest) / 2 if len(nearest) else extent / 10 or 1.0)


def _stays(paths: Paths, step: int, brief: float) -> Iterator[tuple[np.ndarray, float]]:
    """The rows of each unbroken stay in view, and the frames by which misses may shorten one."""
    order = np.lexsort([paths.frames, paths.owners])
    is_link, gaps = np.diff(paths.owners[order]) == 0, np.diff(paths.frames[order]) / step
    hits, misses = (int(np.sum(is_link & (np.round(gaps) == n))) for n in (1, 2))
    rarity = -np.log(np.clip(misses / max(hits, 1), 1e-9, 0.5))  # Of one more miss in a row.
    longest = max(_BRIEF_STEPS, np.log(max(hits, 1) / _BY_CHANCE) / rarity, brief / step)
    slack = step * np.floor(-np.log(_BY_CHANCE) / rarity)
    is_absent = is_link & (gaps > longest + 1)
    for place in np.flatnonzero(is_absent):
        is_absent[place] = not _is_behind_others(paths, order[place], order[place + 1])
    for rows in np.split(order, np.flatnonzero(~is_link | is_absent) + 1):
        if len(rows):
            yield rows[np.unique(paths.frames[rows], return_index=True)[1]], slack


def _is_behind_others(paths: Paths, before: int, after: int) -> bool:
    """Whether other objects mostly cover a box on its straight way between two sightings."""
    first, last = paths.frames[[before, after]]
    rows = np.arange(*np.searchsorted(paths.frames, [first + 1, last]))
    shares = ((paths.frames[rows] - first) / (last - first))[:, None]
    own, others = (
        (1 - shares) * paths.boxes[before] + shares * paths.boxes[after],
        paths.boxes[rows],
    )
    sides = np.minimum(own[:, 2:], others[:, 2:]) - np.maximum(own[:, :2], others[:, :2])
    is_covered = sides.clip(0).prod(axis=1) > _COVERED * (own[:, 2:] - own[:, :2]).prod(axis=1)
    frames = paths.frames[rows]
    return len(np.unique(frames[is_covered])) > _MOSTLY * len(np.unique(frames))


class _Gauge(NamedTuple):
    """What motion is measured against. Lengths are in diameters of the object, and times in frames.

    Attributes:
        noise: The standard deviation of a coordinate.
        slowest: The least speed that is motion.
        reach: The time over which a velocity is measured, so that such a speed shows.
    """

    noise: float
    slowest: float
    reach: float

    @staticmethod
    def of(
        paths: Paths, diameters: np.ndarray, stays: list[tuple[np.ndarray, float]], step: int
    ) -> "_Gauge":
        bends, speeds = [np.zeros(0)], [np.zeros(0)]
        for rows, _ in stays:
            times, places = paths.frames[rows], paths.places[rows] / np.median(diameters[rows])
            is_even = np.diff(times, 2) == 0
            bends.append(np.abs(np.diff(places, 2, axis=0)[is_even]).ravel())
            lag = min(_LONGEST_REACH // 2, len(rows) - 1)
            if lag:
                speeds.append(
                    np.hypot(*(places[lag:] - places[:-lag]).T) / (times[lag:] - times[:-lag])
                )
        bend, speed = np.concatenate(bends), np.concatenate(speeds)
        # A second difference has 6 times the variance, and 0.6745 is a normal's median deviation.
        noise = np.median(bend) / (0.6745 * np.sqrt(6)) if len(bend) else 0.0
        slowest = _SLOWEST * np.quantile(speed, 0.75) if len(speed) else 0.0
        error = _SIGNIFICANT * noise
        reach = step * np.clip(np.ceil(error / (step * slowest + 1e-12)), 1, _LONGEST_REACH)
        return _Gauge(noise, max(slowest, error / reach, 1e-9), reach)

    def motion(
        self, times: np.ndarray, places: np.ndarray, diameter: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """For one stay: the velocities [rows, 2], and the probabilities [rows] of moving.

        An object moves if it does so both before and after a moment, and gets anywhere by it.
        """
        before, after = self.sides(times, times, places)
        speeds = np.fmin(np.hypot(*before.T), np.hypot(*after.T)) / diameter
        moving = _exceeds(np.nan_to_num(speeds), self.slowest)
        for start, end in spans_of(moving < 0.95):  # To turn about is not to stop.
            is_inner = start > 0 and end < len(times) - 1
            if is_inner and (end - start <= _BRIEF_STEPS or times[end] - times[start] < self.reach):
                moving[start : end + 1] = 1
        shortest = max(_SHORTEST, 2 * _SIGNIFICANT * self.noise) * diameter
        is_near = np.zeros(len(times))
        for start, end in spans_of(moving > 0.05):
            passed = places[max(start - 1, 0) : end + 2]
            is_near[start : end + 1] = _exceeds(np.hypot(*np.ptp(passed, axis=0)), shortest)
        both = np.where(
            np.isnan(before), after, np.where(np.isnan(after), before, (before + after) / 2)
        )
        return np.nan_to_num(both), moving * is_near

    def sides(self, at: np.ndarray, times: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
        """[at, 2] the velocities before and after some times, or NaN where the stay ends."""
        least, sides = min(self.reach, np.ptp(times)) / 2, []
        for sign in (-1, 1):
            other = (at + sign * self.reach).clip(times[0], times[-1])
            lengths = np.where(np.abs(other - at) >= max(least, 0.5), other - at, np.nan)
            shift = _interpolated(other, times, places) - _interpolated(at, times, places)
            sides.append(shift / lengths[:, None])
        return sides


def _exceeds(values: np.ndarray, bound: float) -> np.ndarray:
    return expit(np.log(values / bound + 1e-12) / _SOFTNESS)


def _meetings(
    feet: np.ndarray, diameters: np.ndarray, gauge: _Gauge, stride: int
) -> Iterator[Meeting]:
    """Two objects meet while the middles of their lower edges are within their mean diameter.

    What stands one behind the other in a picture thus does not meet. `feet` is [objects, moments,
    2], and `diameters` [objects, moments]; both are NaN out of view.
    """
    strides = np.nan_to_num(np.hypot(*np.diff(feet, axis=1, append=feet[:, -1:]).T).T)
    radii = (diameters + np.maximum(strides, np.roll(strides, 1, axis=1))) / 2
    near: dict[tuple[int, int], list[int]] = {}
    for moment, is_seen in enumerate(np.isfinite(radii).T):
        if len(own := np.flatnonzero(is_seen)) > 1:
            places, reach = feet[own, moment], radii[own, moment]
            a, b = KDTree(places).query_pairs(2 * reach.max(), output_type="ndarray").T
            touch = np.hypot(*(places[a] - places[b]).T) <= reach[a] + reach[b]
            for pair in zip(own[a[touch]].tolist(), own[b[touch]].tolist(), strict=True):
                near.setdefault(pair, []).append(moment)
    for (one, other), moments in sorted(near.items()):
        size = np.nanmean(diameters[[one, other]])
        is_near = np.convolve(np.isin(np.arange(feet.shape[1]), moments), np.ones(2))[:-1] > 0
        for start, end in spans_of(is_near):  # One moment apart does not end a meeting.
            end -= end not in moments
            impact = _impact(feet[[one, other]] / size, start, end, gauge, stride)
            yield Meeting(one, other, start, end, impact)


def _impact(feet: np.ndarray, start: int, end: int, gauge: _Gauge, stride: int) -> float:
    """The probability that two objects [2, moments, 2] push each other back in a meeting."""
    times = np.flatnonzero(np.isfinite(feet).all(axis=(0, 2)))
    apart = (feet[0] - feet[1])[times]
    inside = np.flatnonzero((times >= start) & (times <= end))
    nearest = inside[np.hypot(*apart[inside].T).argmin()]
    line = apart[nearest] / (np.hypot(*apart[nearest]) + 1e-12)
    around = times[np.clip([nearest - 1, nearest + 1], 0, len(times) - 1)] * stride
    before, after = gauge.sides(around, times * stride, apart)
    closing, parting = -before[0] @ line, after[1] @ line
    change = np.nan_to_num(closing + parting).clip(0)
    return float(_exceeds(change, max(_REBOUND * np.nan_to_num(closing), 2 * gauge.slowest)))
