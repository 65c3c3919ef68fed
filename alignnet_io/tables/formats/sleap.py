"""SLEAP's projects and analysis files, through sleap-io, and its CSV. No video is ever opened."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from alignnet_io.detections import Tracks, doubts_table
from alignnet_io.detections.columns import cells, declared
from alignnet_io.tables.contents import Contents, Note
from alignnet_io.tables.formats import extras, footage, hdf5, poses
from alignnet_io.tables.formats.footage import Footage

_FRAME, _SCORE = "frame_idx", "instance.score"
# The track of each instance that a user has labelled.
_USER_TRACK = "user_track"
# A project gets at most this many doubtful frames as suggestions.
_MOST_SUGGESTIONS = 200
_FIELDS = ("x", "y", "score")


class Project(NamedTuple):
    """A SLEAP file. It is read again to be written, as sleap-io's copies look for the videos."""

    path: Path
    is_analysis: bool

    def labels(self) -> Any:
        """The `sleap_io.Labels` in it."""
        sleap_io = extras.require("sleap_io", "sleap", "Reading SLEAP's files")
        try:
            if self.is_analysis:
                return sleap_io.load_analysis_h5(str(self.path), _closed_video(sleap_io, self.path))
            return sleap_io.load_slp(str(self.path), open_videos=False)
        except (KeyError, IndexError, TypeError, OSError) as error:
            raise ValueError(
                f"sleap-io cannot read it ({error}). Save it again in SLEAP."
            ) from error


def read(project: Project) -> Contents:
    """A row for each instance, with the columns of SLEAP's CSV."""
    labels = project.labels()
    table = pd.DataFrame(_rows(labels))
    if len(labels.videos) > 1:
        declared.declare(table, by=["video"])
    else:
        table = table.drop(columns="video", errors="ignore")
    if len(table) and (users := table["track"].where(table.pop(_USER_TRACK), "")).ne("").any():
        users = users.mask(
            table.assign(track=users).filter(["video", _FRAME, "track"]).duplicated(keep=False), ""
        )
        table[_USER_TRACK] = users
        declared.declare(table, known=_USER_TRACK)
    result = of_text(Contents(table, origin=project))
    if replaced := sum(len(frame.instances) for frame in labels.labeled_frames) - len(table):
        return result.noted(("skipped", f"{replaced:,} predictions that a user has corrected"))
    return result


def of_text(text: Contents) -> Contents:
    """A table with its nodes declared, if it has the columns of SLEAP's CSV."""
    names = cells.names(text.table)
    nodes = [name[:-2] for name in names if name.endswith(".x") and f"{name[:-2]}.y" in names]
    if not (nodes and {_FRAME, _SCORE} <= set(names)):
        return text
    points = {n: {f: f"{n}.{f}" for f in _FIELDS if f"{n}.{f}" in names} for n in nodes}
    declared.declare(text.table, frame=_FRAME, points=points, first_frame=0)
    return text.noted(("format", "SLEAP"))


def write(project: Project, tracks: Tracks, count: int, path: Path) -> None:
    """Writes the project with new tracks, and with any pictures that it holds.

    Each row after the first `count` becomes a predicted instance with a score of zero. Confidences
    become tracking scores, and the frames of the most doubtful links are added to the suggestions.
    """
    sleap_io = extras.require("sleap_io", "sleap", "Writing SLEAP's files")
    labels = project.labels()
    if sum(len(_shown(frame)) for frame in labels.labeled_frames) != count:
        raise ValueError(f"{project.path} has changed since it was read. Track it again.")
    names = _track_names(tracks)
    named = {
        name: sleap_io.Track(name=name) for name in pd.unique(names[np.argsort(tracks.ids)]) if name
    }
    remaining = zip(map(named.get, names), tracks.confidence.round(4).tolist(), strict=True)
    for frame in labels.labeled_frames:
        _set_tracks(frame, remaining)
    _add_instances(sleap_io, labels, tracks.detections.table.iloc[count:], remaining)
    labels.tracks = list(named.values())
    _suggest(sleap_io, labels, tracks)
    labels.update()
    with hdf5.in_memory(path) as image:
        sleap_io.save_slp(
            labels, image, restore_original_videos=False, save_embedding_vectors=True, verbose=False
        )
        _copy_pictures(labels, project.path, image)


def to_table(tracks: Tracks, video: Footage) -> tuple[pd.DataFrame, list[Note]]:
    """SLEAP's CSV, whose `track` is the new one, and is empty for a row without an id."""
    detections, score = tracks.detections, tracks.detections.columns.confidence
    (values, notes), (frames, shift) = poses.table(detections, video), video.frames(detections, 0)
    head = {
        "track": _track_names(tracks),
        _FRAME: frames,
        _SCORE: np.nan if score is None else cells.numbers(detections.table, score),
    }
    values = values.loc[:, values.columns.get_level_values(1).isin(_FIELDS)]
    names = [".".join(map(str, label)) for label in values.columns]
    written = [part.get(f) for part in poses.body_parts(detections).values() for f in _FIELDS]
    notes += shift + footage.left_out(detections, [*written, score, "track", _SCORE], "SLEAP")
    return pd.concat([pd.DataFrame(head), values.set_axis(names, axis=1)], axis=1), notes


def _track_names(tracks: Tracks) -> np.ndarray:
    """object [rows]: the name that a person gave the row's track, else one from its id, or ""."""
    given = tracks.detections.known_names
    names = dict(zip(tracks.ids[pd.notna(given)].tolist(), given[pd.notna(given)], strict=True))
    taken, names[-1] = set(names.values()), ""
    for number in np.unique(tracks.ids).tolist():
        names.setdefault(number, f"track_{number}" + "_new" * (f"track_{number}" in taken))
    return np.array([names[number] for number in tracks.ids.tolist()], object)


def _suggest(sleap_io: Any, labels: Any, tracks: Tracks) -> None:
    doubts = doubts_table(tracks)[: tracks.doubtful.sum()]
    old = {(id(each.video), each.frame_idx) for each in labels.suggestions}
    doubts = doubts.drop_duplicates(doubts.columns.intersection(["video", _FRAME]))
    for doubt in doubts[:_MOST_SUGGESTIONS].to_dict("records"):
        video, frame = labels.videos[int(doubt.get("video", 0))], int(doubt[_FRAME])
        if (id(video), frame) not in old:
            labels.suggestions.append(sleap_io.SuggestionFrame(video, frame))


def _closed_video(sleap_io: Any, path: Path) -> Any:
    """The video that an analysis file names. sleap-io would open it, even at an address."""
    import h5py  # TensorFlow depends on it.

    with h5py.File(path, "r") as file:
        name = file["video_path"][()].decode() if "video_path" in file else ""
        about = json.loads(file.attrs.get("video_backend_metadata", "{}"))
    return sleap_io.Video(name, backend_metadata=about, open_backend=False)


def _rows(labels: Any) -> Iterator[dict[str, Any]]:
    videos = {id(video): number for number, video in enumerate(labels.videos)}
    for frame in labels.labeled_frames:
        for instance in _shown(frame):
            is_predicted = hasattr(instance, "score")
            points = instance.numpy(scores=True) if is_predicted else instance.numpy()
            row = {
                "video": videos[id(frame.video)],
                "track": instance.track.name if instance.track else "",
                _FRAME: int(frame.frame_idx),
                _SCORE: float(instance.score) if is_predicted else np.nan,
                _USER_TRACK: not is_predicted,
            }
            for node, point in zip(instance.skeleton.node_names, points.tolist(), strict=True):
                row |= {f"{node}.{f}": value for f, value in zip(_FIELDS, point, strict=False)}
            yield row


def _shown(frame: Any) -> list[Any]:
    """A frame's instances, less the predictions that the user has replaced."""
    if not frame.user_instances:
        return list(frame.instances)
    return [*frame.user_instances, *frame.unused_predictions]


def _set_tracks(frame: Any, tracks: Iterator[Any]) -> None:
    """Gives each shown instance the next track and score, and a replaced one its correction's."""
    new = {id(instance): next(tracks) for instance in _shown(frame)}
    for instance in frame.user_instances:
        for old in frame.predicted_instances:
            if old is instance.from_predicted or (old.track and old.track is instance.track):
                new.setdefault(id(old), new[id(instance)])
    for instance in frame.instances:
        instance.track, instance.tracking_score = new.get(id(instance), (None, None))


def _add_instances(sleap_io: Any, labels: Any, rows: pd.DataFrame, tracks: Iterator[Any]) -> None:
    frames = {(id(frame.video), frame.frame_idx): frame for frame in labels.labeled_frames}
    for row, (track, score) in zip(rows.to_dict("records"), tracks, strict=True):
        video, number = labels.videos[int(row.get("video", 0))], int(row[_FRAME])
        skeleton = labels.skeletons[0]
        points = np.array([[row[f"{node}.{a}"] for a in "xy"] for node in skeleton.node_names])
        frame = frames.setdefault((id(video), number), sleap_io.LabeledFrame(video, number))
        frame.instances.append(
            sleap_io.PredictedInstance.from_numpy(
                points, skeleton, score=0.0, track=track, tracking_score=score
            )
        )
    labels.labeled_frames = list(frames.values())


def _copy_pictures(labels: Any, path: Path, image: Any) -> None:
    """Copies the frames that a .pkg.slp holds, which it names by the file name "."."""
    import h5py

    about = [video.backend_metadata for video in labels.videos]
    groups = {each["dataset"].split("/")[0] for each in about if each.get("filename") == "."}
    if groups:
        with h5py.File(path, "r") as source, h5py.File(image, "a") as target:
            for group in sorted(groups & set(source) - set(target)):
                source.copy(group, target)
