"""Gives the rows of a table or of a video lasting ids, so that they can be asked about."""

import dataclasses
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import alignnet_vision as vision
from alignnet_io.detections import Detections, Tracks
from alignnet_io.detections.columns import categories, cells, declared, positions
from alignnet_io.detections.tracks import ID
from alignnet_io.files.text import printable

from .inputs import Inputs

if TYPE_CHECKING:
    from tf_alignnet.tracking import Tracker


def track(given: Inputs, roles: Mapping[str, Any], classes: Mapping[int, str]) -> Tracks:
    """As `alignnet track --refine` does. A table that has `track_id` keeps its ids, unless ignored.

    `roles` are as for `Detections.find`, and `classes` names the classes that are numbers.
    """
    table = given.file.table
    own, ids = _own_tracks(table, roles)
    detections = Detections.find(table, **roles) if own is None else own.detections
    is_guessed = "position" not in roles and _is_position_guessed(detections)
    if is_guessed and len(lone := detections.columns.position) == 1:  # Such as an area.
        detections, is_guessed = Detections.find(detections.table, **roles, features=lone), False
    if classes:
        detections = _with_names(detections, classes)
    if not given.is_detected:
        print(printable(_described(detections, ids, is_guessed)), file=sys.stderr)
    if own is not None:
        print(_caveats(own), end="", file=sys.stderr)
    if videos := given.videos_for(detections):
        detections = vision.with_video(detections, videos, appearance=own is None)
    if own is not None:
        return dataclasses.replace(own, detections=detections)
    import tf_alignnet as an

    return tracked(detections, an.Tracker())


def tracked(detections: Detections, tracker: "Tracker") -> Tracks:
    """Fits a tracker, which takes several columns of labels as an embedding, and applies it."""
    from nsm_keras.time.labels import label_columns

    names = list(filter(None, label_columns(detections)))  # It refuses before the slow work.
    labelled = detections if len(names) < 2 else _with_labels_embedded(detections, names)
    found = Tracks.of(tracker.fit(labelled).track(labelled, by=labelled.columns.by, refine=True))
    for reason, rows in found.unnamed().items():
        print(f"Left out {rows:,} of {len(found):,} rows, for {reason}.", file=sys.stderr)
    return Tracks(detections, found.ids, found.confidence, names=found.names)


def _own_tracks(table: pd.DataFrame, roles: Mapping[str, Any]) -> tuple[Tracks | None, str | None]:
    """Those of a table's column of track ids, and its name, which may be such as "Track ID".

    Such a column is not taken if an id is twice in a frame, as TrackMate's is after a division.
    """
    names = cells.names(table)
    taken = (*roles.get("ignore", ()), *roles.get("by", ()), roles.get("known"))
    if ID in names:
        return (None, None) if ID in taken else (Tracks.of(table, **roles), ID)
    name = next((n for n in names if cells.key(n) == ID and n not in taken), None)
    if name is None:
        return None, None
    own = Tracks.of(table.rename(columns={name: ID}), **roles)
    return (None, None) if _repeats(own) else (own, name)


def _repeats(tracks: Tracks) -> int:
    """The rows whose id an earlier row of their frame has."""
    pairs = np.c_[tracks.detections.moments, tracks.ids][tracks.ids >= 0]
    return len(pairs) - len(np.unique(pairs, axis=0))


def _caveats(own: Tracks) -> str:
    """A line for each thing in a table's ids that makes an answer mean less than it says."""
    lines = ""
    if repeats := _repeats(own):
        lines += (
            f"{repeats:,} rows repeat an id within their frame, and count as one object with it. "
            f"Part several recordings with --by, or pass --ignore={ID} to track anew.\n"
        )
    if own.parents is not None and (own.parents >= 0).any():
        lines += "Questions cannot ask of divisions: a parent leaves, and its daughters enter.\n"
    return lines


def _is_position_guessed(detections: Detections) -> bool:
    """Whether a table's few numbers stand in for a position, which neither name nor format says."""
    columns = detections.columns
    is_said = declared.of(detections.table).position or any(
        map(positions.is_usual, columns.position)
    )
    return bool(columns.position) and columns.anchor == "point" and not is_said


def _with_names(detections: Detections, classes: Mapping[int, str]) -> Detections:
    """The same with a word for each class, such as "class 7" for one that has no name."""
    table, columns = detections.table, detections.columns
    if columns.category is None or columns.categories:
        raise ValueError("--classes needs a column of numbers. Name it with --category.")
    words = pd.Series(cells.numbers(table, columns.category), table.index).map(
        lambda number: classes.get(number, f"class {number:g}"), na_action="ignore"
    )
    named = table.assign(**{columns.category: words})
    names = categories.names(named, columns.category)
    return Detections.of(named, dataclasses.replace(columns, categories=names))


def _described(detections: Detections, ids: str | None, is_guessed: bool) -> str:
    """The columns that the answers rest on."""
    from nsm_keras.time.labels import label_columns

    columns, (name, *others) = detections.columns, label_columns(detections)
    guess = " (a guess: if they are measurements, name them with --features)" * is_guessed
    roles = {
        "frame": repr(columns.frame),
        "ids": repr(ids) if ids else "from the tracker",
        "position": cells.listed(columns.position) + guess or "none, so motion is unknown",
        "names": repr(name) if name else "none, so any noun fits every object",
        "attributes": cells.listed(list(filter(None, others))),
    }
    return f"Columns: {'; '.join(f'{role} {text}' for role, text in roles.items() if text)}."


def _with_labels_embedded(detections: Detections, names: list[str]) -> Detections:
    if detections.columns.embedding:
        return detections
    words = (cells.column(detections.table, name).astype("string").str.strip() for name in names)
    marks = [pd.get_dummies(column.str.lower(), dtype=float) for column in words]
    return detections.with_embedding(np.hstack(marks))
