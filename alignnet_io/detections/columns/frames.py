"""Finds the column of frames or times, and how a frame is told from the next."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells, recordings, times

# In order of preference. CellProfiler's `ImageNumber` runs on through all wells, so it is late.
FRAME_NAMES = (
    *("frame", "frames", "frame_id", "frame_idx", "frame_index", "frame_number", "frame_num"),
    *("frame_no", "frame_nr", "frame_n", "frameid", "framenumber", "framenum", "frame_count"),
    *("metadata_t", "metadata_timepoint", "metadata_time_point", "metadata_frame"),
    *("metadata_frame_number", "metadata_time", "timepoint", "time_point", "t", "slice"),
    *("slice_n", "group_index", "image_number", "timestep", "time_step", "time", "position_t"),
    *("timestamp", "time_stamp", "time_s", "time_ms", "t_s", "seconds", "step", "datetime"),
    *("date_time", "date"),
)
# These stand for the frame only where no other column does.
_IMAGE_NAMES = ("image_id", "image", "img", "image_name", "image_path", "filename", "file_name")
_TIME_NAME = re.compile(
    r"((frame|capture|unix|epoch|utc|gps|elapsed|local|video|ros|system)_)?"
    r"(t|ts|time|timestamp|stamp|datetime|epoch|unix|elapsed)"
    r"(_(s|secs?|seconds|ms|msec|millis|us|µs|ns|min|minutes|h|hours|utc|iso|unix|epoch))?"
)
# Failing all those, a name with one of these words will do, if so many of its steps do not fall.
_TIME_WORD = re.compile(
    r"(^|_)(frames?|fnum|img|image|time|timestamp|stamp|ts|epoch|tick|days?|hours?|minutes?"
    r"|secs?|ms|millis|us|ns)(_|$)"
)
_RISING_SHARE = 0.8

# The gaps between frames are at least this many times as long as any gap within one.
_CLEAR_JUMP = 1.5
# A frame's interval is sought down to this share of the gap that fills most of the time.
_LEAST_SHARE = 0.25
# Rows are one frame if this share of them lie nearer to a row of the frame before than to any of
# their own. That is judged on at most so many frames, of at most so many rows.
_NEARER_SHARE, _JUDGED_FRAMES, _JUDGED_ROWS = 0.65, 50, 100_000
# Under this share, which is half that of rows at random, they are several frames.
_COARSE_SHARE = 0.25


class Timeline(NamedTuple):
    """When each row was seen, and in which recording.

    Attributes:
        stamps: float64 [rows]: the frame column.
        unit: The seconds in its unit, if the column itself says.
        recordings: int64 [rows], from zero.
    """

    stamps: np.ndarray
    unit: float | None
    recordings: np.ndarray

    @classmethod
    def read(cls, table: pd.DataFrame, frame: str, by: Sequence[str]) -> Self:
        """From the frame column, and the columns that tell recordings apart."""
        return cls(*times.read(table, frame), recordings.numbered(table, by))

    def moments(self) -> np.ndarray:
        """int64 [rows]: the rank of the row's stamp among all, recording by recording."""
        ranks = pd.factorize(self.stamps, sort=True)[0]
        return pd.factorize(self.recordings * len(ranks) + ranks, sort=True)[0]


def is_frame_name(name: str) -> bool:
    """Whether a column of this name holds frame numbers or times."""
    key = cells.key(name)
    return key in FRAME_NAMES or bool(_TIME_NAME.fullmatch(key))


def find_frame(table: pd.DataFrame, free: Sequence[str], by: Sequence[str]) -> str:
    """The likeliest of the `free` columns, passing over one that is constant if another is not."""
    ranks = {key: rank for rank, key in enumerate(FRAME_NAMES)}
    usual = sorted(
        filter(is_frame_name, free), key=lambda name: ranks.get(cells.key(name), ranks["step"])
    )
    images = [name for key in _IMAGE_NAMES for name in free if cells.key(name) == key]
    if not (candidates := usual or images or [n for n in free if _runs_like_time(table, n)]):
        raise ValueError(
            f"No column holds the frame number; the columns are {cells.listed(cells.names(table))}"
            ". Call one 'frame', or name it with --frame (frame= in Python)."
        )
    found = next((n for n in candidates if cells.column(table, n).nunique() > 1), candidates[0])
    if images and not (usual or by or cells.is_numeric(table, found)):
        stems = cells.column(table, found).astype(str).str.extract(times.NUMBERED_NAME)[0].dropna()
        if stems.nunique() > 1:
            raise ValueError(
                f"Column {found!r} names the frames of several recordings: "
                f"{cells.listed(list(stems.unique()), 3)}. Add a column that tells them apart, "
                "and name it with --by."
            )
    return found


def _runs_like_time(table: pd.DataFrame, name: str) -> bool:
    """Whether a column holds dates or clock times, or is named like a time and keeps rising."""
    column = cells.column(table, name)
    if column.dtype.kind in "Mm" or any(times.looks_like_time(str(c)) for c in column.head(1)):
        return True
    if not _TIME_WORD.search(cells.key(name)):
        return False
    steps = np.diff(cells.parse(column)[0])
    return bool((steps > 0).any() and (steps >= 0).mean() >= _RISING_SHARE)


def time_unit(table: pd.DataFrame, frame: str, timeline: Timeline) -> float | None:
    """The seconds in one unit of the frame column: by its own unit, or by a column of times."""
    clocks = [name for name in cells.names(table) if is_frame_name(name) and name != frame]
    if timeline.unit is not None or not clocks:
        return timeline.unit
    order = np.lexsort([timeline.stamps, timeline.recordings])
    steps = np.diff(timeline.stamps[order])
    advances = (steps > 0) & (np.diff(timeline.recordings[order]) == 0)
    for name in clocks if advances.any() else ():
        with contextlib.suppress(ValueError):  # That column is otherwise ignored.
            clock, unit = times.read(table, name)
            elapsed = np.diff(clock[order])[advances]
            if unit and (rate := np.median(elapsed / steps[advances])) > 0:
                return float(rate * unit)
    return None


def joined(stamps: np.ndarray, parts: np.ndarray, gap: float) -> np.ndarray:
    """[rows]: the first stamp of each row's frame, where stamps at most `gap` apart share one."""
    if not gap or not len(stamps):
        return stamps
    order = np.lexsort([stamps, parts])
    begins = np.r_[True, (np.diff(stamps[order]) > gap) | (np.diff(parts[order]) != 0)]
    frames = np.empty_like(stamps)
    frames[order] = stamps[order][begins][np.cumsum(begins) - 1]
    return frames


def stamp_gap(stamps: np.ndarray, parts: np.ndarray, places: np.ndarray) -> float:
    """The `gap` that makes frames of rows with a stamp each; zero if a frame's rows share one.

    Times alone cannot tell such rows from bursts of real frames with pauses between them, so the
    places decide: an object is near where it was a frame ago, and far from the other objects.

    Args:
        stamps: [rows].
        parts: int [rows]: the recordings.
        places: [rows, dimensions], with NaN where unknown.
    """
    order = np.lexsort([stamps, parts])
    gaps = np.where(np.diff(parts[order]) == 0, np.diff(stamps[order]), np.inf)
    for gap in _clear_jumps(np.sort(gaps[(gaps > 0) & (gaps < np.inf)])):
        if _are_frames(gaps, gap, places[order]):
            return gap
    return 0.0


def are_too_coarse(frames: np.ndarray, parts: np.ndarray, places: np.ndarray) -> bool:
    """Whether rows that share a time seem to be several frames: most lie nearest to each other."""
    order = np.lexsort([frames, parts])
    within = np.diff(parts[order]) == 0
    begins = np.flatnonzero((np.diff(frames[order]) != 0) | ~within)
    judged = 1 + np.flatnonzero(within[begins])
    return _nearer_share(places[order], np.r_[0, begins + 1, len(order)], judged) < _COARSE_SHARE


def _clear_jumps(gaps: np.ndarray) -> Iterator[float]:
    """Lengths that part the ascending `gaps` into short and long ones, the greatest first."""
    while len(gaps) > 1:
        elapsed = np.cumsum(gaps)
        usual = gaps[np.searchsorted(elapsed, elapsed[-1] / 2)]
        jumps = gaps[1:] / gaps[:-1] * ((gaps[1:] <= usual) & (gaps[1:] > _LEAST_SHARE * usual))
        if jumps.max() < _CLEAR_JUMP:
            gaps = gaps[gaps <= usual / 2]
        else:
            last = int(jumps.argmax())
            yield float(gaps[last : last + 2].mean())
            gaps = gaps[: last + 1]


def _are_frames(gaps: np.ndarray, gap: float, places: np.ndarray) -> bool:
    starts = np.r_[0, np.flatnonzero(gaps > gap) + 1, len(places)]
    merges = np.add.reduceat(np.r_[(gaps > 0) & (gaps <= gap), False], starts[:-1]) > 0
    judged = 1 + np.flatnonzero(merges[1:] & np.isfinite(gaps[starts[1:-1] - 1]))
    return _nearer_share(places, starts, judged) > _NEARER_SHARE


def _nearer_share(places: np.ndarray, starts: np.ndarray, judged: np.ndarray) -> float:
    """The share of the `judged` frames' rows that are nearest to the frame before, or NaN."""
    from scipy.spatial import KDTree  # Slow to import, and most tables never come here.

    nearer = []
    for i in judged[:: len(judged) // _JUDGED_FRAMES + 1]:
        before, own = (places[starts[j] : starts[j + 1]] for j in (i - 1, i))
        before, own = (part[np.isfinite(part).all(axis=1)] for part in (before, own))
        if len(before) and 1 < len(own) <= _JUDGED_ROWS:
            nearer.append(KDTree(before).query(own)[0] < KDTree(own).query(own, 2)[0][:, 1])
    return float(np.concatenate(nearer).mean()) if nearer else np.nan
