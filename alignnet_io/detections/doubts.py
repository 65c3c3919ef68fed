"""Notices a table that may have been misunderstood, and a result that is plainly wrong."""

import numpy as np

from alignnet_io.detections.columns import (
    cells,
    declared,
    frames,
    ignoring,
    keypoints,
    packed,
    positions,
    recordings,
    times,
)
from alignnet_io.detections.columns.roles import Columns
from alignnet_io.detections.detections import Detections
from alignnet_io.detections.tracks import CONFIDENCE, ID, Tracks

# A result is judged once it has this many rows.
_FEWEST_ROWS = 20
# Tracks are too short if they have fewer rows than this on average, in a recording that is at
# least so many times as long.
_SHORTEST_MEAN_TRACK, _LONGER = 3.0, 3
_LONG_ABSENCE = 30
_KEYPOINT_NAMES = ("node", "bodypart", "bodyparts", "body_part", "keypoint", "keypoints", "joint")


class DoubtfulTracksWarning(UserWarning):
    """The ids are probably wrong, for a reason that the message names."""


def about_recordings(detections: Detections) -> list[str]:
    """A sentence if the table seems to hold recordings that are not told apart."""
    table, columns = detections.table, detections.columns
    settled = {columns.frame, *columns.by, *columns.position, *columns.size, ID, CONFIDENCE}
    asked = [name for name, why in columns.ignored.items() if why == ignoring.AS_ASKED]
    unused = [name for name in cells.names(table) if name not in settled and name not in asked]
    stamps, parts = detections.frames, detections.recordings
    if names := recordings.suspected(table, unused, stamps, parts):
        return [
            f"The rows differ in {cells.listed(names)}, as separate recordings would, yet were "
            f"taken together. To part them, pass --by={','.join([*columns.by, *names])} (by= in "
            "Python)."
        ]
    starts = recordings.restarts(stamps, parts)
    if len(starts) and not recordings.suspected(table, asked, stamps, parts):
        return [
            f"The frames start again in {cells.place(table, starts[0])}, yet all rows were taken "
            "together. If a new recording starts there, add a column that says so, and pass --by."
        ]
    return []


def about_tracks(tracks: Tracks, max_age: int | None) -> list[str]:
    """A sentence for each sign that the ids are wrong, with the likely cure."""
    detections, columns = tracks.detections, tracks.detections.columns
    found = about_recordings(detections) + _about_packed_cells(detections)
    if len(tracks) < _FEWEST_ROWS:
        return found
    if _most_frames(detections) == 1:
        parts = f" of a recording (--by={','.join(columns.by)})" if columns.by else ""
        return [
            f"All rows{parts} have the same {columns.frame!r}, so nothing was linked. Name the "
            "column of frame numbers or times with --frame."
        ]
    found += (
        _about_links(tracks, max_age) + _about_returns(tracks) + _about_rows_of_keypoints(columns)
    )
    return found + _about_positions(detections)


def cuts(frames: np.ndarray, ids: np.ndarray, interval: float) -> np.ndarray:
    """The frames of one recording in which two tracks or more begin, and at most a third go on.

    `frames` and `ids` are [rows], and `interval` is the usual step in the frames.
    """
    times, ranks = np.unique(frames, return_inverse=True)
    rows = np.lexsort([ranks, ids])[np.count_nonzero(ids < 0) :]
    begins = np.diff(ids[rows], prepend=-1) != 0
    goes_on = ~begins & (np.diff(ranks[rows], prepend=-1) == 1)
    seen, new, old = (np.bincount(ranks[rows], x, len(times)) for x in (None, begins, goes_on))
    is_cut = (seen[:-1] > 1) & (new[1:] > 1) & (3 * old[1:] <= seen[:-1])
    return times[1:][is_cut & (np.diff(times) < 1.5 * interval)]


def _about_returns(tracks: Tracks) -> list[str]:
    """A sentence if doubtful returns are so many that the number of objects is in doubt."""
    order = np.lexsort([tracks.detections.frames, tracks.ids])
    is_long = np.diff(tracks.detections.frames[order]) > _LONG_ABSENCE * tracks.detections.interval
    count = np.sum(is_long & (np.diff(tracks.ids[order]) == 0) & tracks.doubtful[order[1:]])
    if count < max(len(np.unique(tracks.ids[tracks.ids >= 0])), _LONGER):
        return []
    return [
        f"The table cannot settle whether {count:,} objects came back after a long absence or were "
        "new. They kept old ids, with a low confidence. If objects never return, pass --max_age."
    ]


def _most_frames(detections: Detections) -> int:
    """The number of frames in the longest recording."""
    firsts = np.unique(detections.moments, return_index=True)[1]
    return int(np.bincount(detections.recordings[firsts]).max())


def _about_links(tracks: Tracks, max_age: int | None) -> list[str]:
    detections, columns, ids = tracks.detections, tracks.detections.columns, tracks.ids
    named, count = int(np.sum(ids >= 0)), len(np.unique(ids[ids >= 0]))
    is_single = detections.moments.max() + 1 == len(tracks)
    are_short = named < _SHORTEST_MEAN_TRACK * count
    if is_single and len(keypoints.find_points(columns.position)) > 1:
        if declared.of(detections.table).points:
            return []
        return [
            f"Each frame has one row, whose points were taken for one animal's {columns.anchor}. "
            "If each is an animal, pass --wide (alignnet_io.tables.stack_animals in Python)."
        ]
    if is_single and count > 1 and not times.counts_frames(columns.frame):
        if are_short or np.mean(ids[1:] != ids[:-1]) > 0.5:
            return [
                f"No two rows share a time in {columns.frame!r}, so each row was taken for a "
                "frame. Round the times to frames, or name a column of frame numbers with --frame."
            ]
    elif are_short and _most_frames(detections) >= _LONGER * _SHORTEST_MEAN_TRACK:
        return [
            f"{named:,} rows make {count:,} tracks, so hardly anything was linked. "
            + _likely_cause(columns, max_age)
        ]
    return []


def _likely_cause(columns: Columns, max_age: int | None) -> str:
    position = cells.listed(columns.position, 4) or "missing"
    short = max_age is not None and max_age < _LONGER * _SHORTEST_MEAN_TRACK
    return (f"--max_age is only {max_age} frames. " if short else "") + (
        f"Check that the frame is {columns.frame!r} (--frame), that the position is {position} "
        "(--position), and that the rows are of one recording (--by)."
    )


def _about_rows_of_keypoints(columns: Columns) -> list[str]:
    return [
        f"Column {name!r} suggests that each row is a keypoint, and each was tracked as an object. "
        "To track animals, give each one row, with columns such as nose_x."
        for name in columns.ignored
        if cells.key(name) in _KEYPOINT_NAMES
    ][:1]


def _about_packed_cells(detections: Detections) -> list[str]:
    """A sentence if the position may be in cells that hold several numbers."""
    columns = detections.columns
    if columns.axes or any(map(positions.is_usual, columns.position)):
        return []
    return [
        f"Column {name!r} holds several numbers in each cell, and was not used. If it is the "
        "position, give each number a column, as alignnet_io.tables.unpack_cells does."
        for name in packed.packed_names(detections.table)
        if columns.ignored.get(name) == ignoring.NOT_NUMBERS
        and not any(other.startswith(name) for other in columns.inputs)
    ][:1]


def _about_positions(detections: Detections) -> list[str]:
    columns, lacking = detections.columns, ~detections.located
    if not columns.position:
        return []
    # An array's empty slots are rows without a position, and no fault.
    if lacking.mean() > 0.5 and "slot" not in columns.ignored:
        flag = "--min_keypoint_score" if columns.keypoint_scores else "--position"
        return [
            f"{lacking.sum():,} of {len(lacking):,} rows have no position in "
            f"{cells.listed(columns.position, 4)}, and so no id. Check {flag}."
        ]
    if not times.counts_frames(columns.frame) and frames.are_too_coarse(
        detections.frames, detections.recordings, detections.centres
    ):
        return [
            f"Rows with the same {columns.frame!r} lie nearer to each other than to earlier ones, "
            "as if several frames shared a time. Name finer times, or frame numbers, with --frame."
        ]
    at_origin = (detections.values[:, columns.places(columns.position)] == 0).all(axis=1)
    if len(columns.position) > 1 and np.bincount(detections.moments[at_origin]).max(initial=0) > 1:
        return [
            f"{at_origin.sum():,} rows are at exactly 0,0, and were tracked as objects there. If "
            "that stands for a missing object, empty those cells."
        ]
    return []
