"""SLEAP's projects and analysis files, through sleap-io, and its CSV."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells, declared
from alignnet_io.detections.columns.roles import Columns
from alignnet_io.tables.formats import extras, poses

_FIELDS = ("x", "y", "score")


def read(path: Path, *, is_analysis: bool) -> tuple[pd.DataFrame, Any]:
    """A row for each instance, with the columns of SLEAP's CSV, and the `sleap_io.Labels`."""
    sleap_io = extras.require("sleap_io", "sleap", "Reading SLEAP's files")
    try:
        if is_analysis:
            labels = sleap_io.load_analysis_h5(str(path))
        else:
            labels = sleap_io.load_slp(str(path), open_videos=False)
    except (KeyError, IndexError, TypeError, OSError) as error:
        raise ValueError(f"sleap-io cannot read it ({error}). Save it again in SLEAP.") from error
    videos = {id(video): number for number, video in enumerate(labels.videos)}
    rows = []
    for frame in labels.labeled_frames:
        for instance in _shown(frame):
            is_predicted = isinstance(instance, sleap_io.PredictedInstance)
            points = instance.numpy(scores=True) if is_predicted else instance.numpy()
            row = {
                "video": videos[id(frame.video)],
                "track": instance.track.name if instance.track else "",
                "frame_idx": int(frame.frame_idx),
                "instance.score": float(instance.score) if is_predicted else np.nan,
            }
            for node, point in zip(instance.skeleton.node_names, points.tolist(), strict=True):
                row |= {f"{node}.{f}": value for f, value in zip(_FIELDS, point, strict=False)}
            rows.append(row)
    table = pd.DataFrame(rows)
    if len(videos) == 1:
        table = table.drop(columns="video", errors="ignore")
    declared.declare(table, by=["video"] * (len(videos) > 1))
    return table, labels


def write(labels: Any, table: pd.DataFrame, count: int, path: Path) -> None:
    """Writes the project that `read` gave, with the tracks of `table`.

    Each row after the first `count` becomes a predicted instance with a score of zero.
    """
    sleap_io = extras.require("sleap_io", "sleap", "Writing SLEAP's files")
    labels, ids = labels.copy(open_videos=False), table["track_id"].to_numpy()
    tracks = {n: sleap_io.Track(name=f"track_{n}") for n in np.unique(ids[ids >= 0])}
    remaining = iter(ids)
    for frame in labels.labeled_frames:
        shown = _shown(frame)
        new = {id(instance): tracks.get(next(remaining)) for instance in shown}
        for instance in frame.user_instances:  # A prediction follows the user's correction of it.
            for old in frame.predicted_instances:
                if old is instance.from_predicted or (old.track and old.track is instance.track):
                    new.setdefault(id(old), new[id(instance)])
        for instance in frame.instances:
            instance.track = new.get(id(instance))
    labels.tracks = list(tracks.values())
    frames = {(id(frame.video), frame.frame_idx): frame for frame in labels.labeled_frames}
    skeleton = labels.skeletons[0]
    for row in table.iloc[count:].to_dict("records"):
        video, number = labels.videos[int(row.get("video", 0))], int(row["frame_idx"])
        points = np.array([[row[f"{node}.{a}"] for a in "xy"] for node in skeleton.node_names])
        frame = frames.setdefault((id(video), number), sleap_io.LabeledFrame(video, number))
        frame.instances.append(
            sleap_io.PredictedInstance.from_numpy(
                points, skeleton, score=0.0, track=tracks.get(row["track_id"])
            )
        )
    labels.labeled_frames = list(frames.values())
    sleap_io.save_slp(labels, str(path), verbose=False)


def to_table(tracks: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """SLEAP's CSV, whose `track` is the new one, and is empty for a row without an id."""
    ids, values = tracks["track_id"].to_numpy(), poses.of_tracks(tracks, columns)
    score = np.nan if columns.confidence is None else cells.numbers(tracks, columns.confidence)
    head = {
        "track": [f"track_{n}" if n >= 0 else "" for n in ids],
        "frame_idx": columns.frame_numbers(tracks),
        "instance.score": score,
    }
    names = [f"{part}.{field}" for part, field in values.columns.to_numpy()]
    return pd.concat([pd.DataFrame(head), values.set_axis(names, axis=1)], axis=1)


def _shown(frame: Any) -> list[Any]:
    """A frame's instances, less the predictions that the user has replaced."""
    if not frame.user_instances:
        return list(frame.instances)
    return [*frame.user_instances, *frame.unused_predictions]
