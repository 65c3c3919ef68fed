"""Tells the user what a tracker made of their table."""

import textwrap
from collections.abc import Iterable

import numpy as np

from alignnet_io.detections import Columns, Tracks, doubts
from alignnet_io.detections.columns import cells
from alignnet_io.detections.columns.positions import TO_CENTRE
from tf_alignnet.tracking.training.fitting import Findings

_ANCHORS = {
    "point": "",
    "corner": " (a box's corner)",
    **{name: f" (a box's {name.replace('_', ' ')})" for name in TO_CENTRE if name != "corner"},
    "sphere": " (degrees, on a sphere)",
    "corners": " (a box's corners)",
    "keypoints": " (the mean of these keypoints)",
}


def describe(
    columns: Columns,
    findings: Findings,
    max_age: int | None,
    max_objects: int | None,
    max_distance: float | None,
    min_length: int | None,
) -> str:
    """One line for each role, for each reason to ignore a column, and for each setting."""
    links = f"{findings.links:,} certain links"
    clutter = f"{100 * findings.clutter:.2g}% of the rows seem false or duplicates"
    lines = [
        *_roles(columns, findings),
        ("clutter", clutter if findings.clutter else ""),
        *_ignored(columns, findings),
        ("motion", "none: every object keeps its place" if findings.still else ""),
        ("max_age", "no limit" if max_age is None else f"{max_age:,} frames"),
        ("max_objects", "" if max_objects is None else f"{max_objects:,}"),
        ("max_distance", "" if max_distance is None else f"{max_distance:g}"),
        ("min_length", "" if min_length is None else f"{min_length:,} rows"),
        ("training", f"from {links}" if findings.trained else f"none; scales from {links}"),
    ]
    return "\n".join(
        textwrap.fill(text, 100, initial_indent=f"{name:<13}", subsequent_indent=" " * 13)
        for name, text in lines
        if text
    )


def summarise(tracks: Tracks) -> str:
    """The numbers of rows, frames and tracks, and of the rows without an id for each reason."""
    ids, recordings = tracks.ids, tracks.detections.recordings.max(initial=0) + 1
    frames = _counted(tracks.detections.moments.max(initial=-1) + 1, "frame")
    frames += f" of {recordings:,} recordings" if recordings > 1 else ""
    count = _counted(len(np.unique(ids[ids >= 0])), "track")
    text = f"{_counted(len(ids), 'row')} in {frames} make {count}."
    if tracks.filled is not None and tracks.filled.any():
        text += f" Rows filled in: {tracks.filled.sum():,}."
    if tracks.parents is not None:
        text += f" Divisions: {len(np.unique(tracks.parents[tracks.parents >= 0])):,}."
    times, interval = tracks.detections.frames, tracks.detections.interval
    parts = tracks.detections.by_recording()
    if cuts := sum(len(doubts.cuts(times[rows], ids[rows], interval)) for rows in parts):
        text += f" Cuts, at which everything changes at once: {cuts:,}."
    if unnamed := [f"{rows:,} for {reason}" for reason, rows in tracks.unnamed().items()]:
        text += f" Rows with the id -1: {', '.join(unnamed)}."
    return text


def _roles(columns: Columns, findings: Findings) -> list[tuple[str, str]]:
    useless, embedding = set(findings.useless), set(columns.embedding)

    def used(names: Iterable[str], most: int = 30) -> str:
        return cells.listed([name for name in names if name not in useless], most)

    stamps = f"; rows up to {columns.stamp_gap:.3g} apart are one frame"
    anchor = _ANCHORS[columns.anchor]
    if not anchor and len(columns.position) == len(columns.size) == 2:
        anchor = " (a box's centre, unless --box names another point)"
    least = columns.min_keypoint_score
    low = "" if least is None else f", or with a score under {least:.3g}"
    confidence = "" if columns.confidence is None else repr(columns.confidence)
    if findings.min_confidence is not None:
        confidence += f"; under {findings.min_confidence:.3g} it starts a track only if it lasts"
    return [
        ("by", cells.listed(columns.by)),
        ("frame", repr(columns.frame) + (stamps if columns.stamp_gap else "")),
        ("position", used(columns.position) + anchor or "none"),
        ("keypoints", "missing at 0,0" + low if columns.keypoints else ""),
        ("size", used(columns.size)),
        ("features", used(name for name in columns.features if name not in embedding)),
        ("embedding", used(columns.embedding, 2)),
        ("class", used([columns.category] if columns.category else [])),
        ("confidence", confidence),
        ("known", "" if columns.known is None else repr(columns.known)),
    ]


def _ignored(columns: Columns, findings: Findings) -> list[tuple[str, str]]:
    ignored = {**columns.ignored, **dict.fromkeys(findings.useless, "tells no objects apart")}
    reasons: dict[str, list[str]] = {}
    for name, reason in ignored.items():
        reasons.setdefault(reason, []).append(name)
    return [("ignored", f"{cells.listed(names, 30)}: {why}") for why, names in reasons.items()]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
