"""`alignnet track`: reads its inputs, fits or loads a tracker, and writes and reports tracks."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

import alignnet_vision as vision
from alignnet_io import tables
from alignnet_io.detections import (
    Detections,
    Tracks,
    doubts_table,
    lineage_table,
    napari_graph,
    summary_table,
)
from alignnet_io.detections.columns import cells, times
from alignnet_io.files import outputs
from alignnet_io.files.text import printable
from alignnet_io.tables.formats import geff
from alignnet_io.tables.writing import plain_kind_of
from alignnet_vision.video.rendering import require_drawable

from . import inputs
from .inputs import Inputs

if TYPE_CHECKING:
    from tf_alignnet.tracking import Tracker


class Outputs(NamedTuple):
    """What the command writes.

    Attributes:
        tracks: The table, or the folder of the formats "ctc" and "geff".
        writing: Arguments of `TableFile.write`, such as its `format`.
        lineage: With divisions, the challenge's table and napari's graph.
        reviews: Any of the tables "doubts" and "summary".
        picture: The picture, if any.
        render: The video with the tracks drawn on it, if any.
        tracker: The folder for the fitted tracker, if any.
        overwrite: Whether these may replace what exists.
    """

    tracks: Path
    writing: Mapping[str, Any]
    lineage: Sequence[Path]
    reviews: Mapping[str, Path]
    picture: Path | None
    render: Path | None
    tracker: Path | None
    overwrite: bool

    @property
    def format(self) -> str | None:
        return self.writing.get("format")


def run(
    sources: Sequence[Path],
    out: Outputs,
    *,
    reading: Mapping[str, Any],
    finding: Mapping[str, Any],
    video: str | None,
    roles: Mapping[str, Any],
    training: Mapping[str, Any],
    limits: Mapping[str, Any],
    hindsight: Mapping[str, Any],
    model: str | None,
    truth: str | None,
) -> None:
    """Runs the command with its flags. Every mistake that can be found before training is.

    `reading`, `finding` and `video` are arguments of `inputs.read`; `roles`, `training` and
    `limits` those of `Tracker`; and `hindsight` those of `Tracker.track`. Only `limits` and the
    roles `by`, `known` and `fps` apply to a `model`.
    """
    max_age = times.checked_age(limits.get("max_age"))
    for path in out.reviews.values():
        plain_kind_of(path)
    loaded = None if model is None else _loaded(model, limits)

    def checked(given: Inputs) -> Detections:
        detections = _detections(given.file.table, roles, truth, loaded)
        detections.in_frames(max_age)
        detections.known_ids  # noqa: B018  (It refuses an id that is set twice in a frame.)
        _require_writable(given, detections, out, hindsight["fill_gaps"])
        return detections

    given = inputs.read(
        sources, reading=reading, finding=finding, video=video, fps=roles.get("fps"), check=checked
    )
    detections, first_frame = checked(given), out.writing.get("first_frame")
    if videos := given.videos_for(detections):
        detections = vision.with_video(
            detections,
            videos,
            appearance=loaded is None or loaded.columns.attached,
            first_frame=first_frame,
            seed=training.get("seed", 0),
        )
    ignored = {"ignore": _ignored(given.file.table, roles, truth)}
    tracker = loaded or _fitted(detections, {**roles, **ignored, **training, **limits}, hindsight)

    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always", tables.DoubtfulTracksWarning)
        seen = tracker.track(detections, by=detections.columns.by, **hindsight)
    tracks = vision.fill_skipped(seen, videos or None) if given.is_detected else seen
    notes = given.file.describe() + _write(given, tracks, out)
    print(notes + tracker.describe(), "", tracker.summarise(tracks), sep="\n")
    if truth is not None:
        _print_scores(detections, seen, cells.find(given.file.table, truth))
    print(f"\nTracks: {printable(str(out.tracks))}")
    _write_others(tracker, tracks, out)
    if out.render is not None:
        vision.render(
            videos or None, tracks, out.render, first_frame=first_frame, overwrite=out.overwrite
        )
        print(printable(f"Video: {out.render}"))
    sys.stdout.flush()
    for doubt in doubts:  # They come last, where they are seen.
        warnings.warn(doubt.message, stacklevel=1)


def _ignored(table: pd.DataFrame, roles: Mapping[str, Any], truth: str | None) -> list[str]:
    names = filter(None, [*roles.get("ignore", ()), truth])
    return list(dict.fromkeys(cells.find(table, name) for name in names))


def _detections(
    table: pd.DataFrame, roles: Mapping[str, Any], truth: str | None, loaded: "Tracker | None"
) -> Detections:
    if loaded is None:
        return Detections.find(table, **{**roles, "ignore": _ignored(table, roles, truth)})
    if truth is not None and cells.find(table, truth) in loaded.columns.inputs:
        raise ValueError(f"--truth={truth} is a column that the tracker of --model uses.")
    columns = loaded.columns.with_by(table, roles.get("by"))
    columns = columns.for_table(table, known=roles.get("known"), fps=roles.get("fps"))
    return Detections.of(table, columns)


def _require_writable(given: Inputs, detections: Detections, out: Outputs, fill_gaps: bool) -> None:
    if out.render is not None:
        require_drawable(detections)
    if out.format == "geff":
        geff.require_writable(detections)
    elif out.format != "ctc":
        given.file.require_writable_as(out.tracks, detections, fill_gaps=fill_gaps, **out.writing)
    elif given.masks is None:
        raise ValueError(f"--format=ctc relabels masks, and {given.file.path} holds none.")
    elif fill_gaps:
        raise ValueError("The rows of --fill_gaps have no regions for --format=ctc. Choose one.")


def _write(given: Inputs, tracks: Tracks, out: Outputs) -> str:
    """Writes the tracks, and returns any notes about the format."""
    if out.format == "geff":
        geff.write(tracks, out.tracks, overwrite=out.overwrite)
    elif out.format == "ctc" and given.masks is not None:
        given.masks.write_ctc(tracks, out.tracks, overwrite=out.overwrite)
    else:
        return given.file.write(tracks, out.tracks, overwrite=out.overwrite, **out.writing)
    return ""


def _loaded(model: str, limits: Mapping[str, Any]) -> "Tracker":
    from tf_alignnet.tracking import Tracker

    tracker = Tracker.load(model)
    tracker.set_limits(**{**tracker.limits, **limits})
    return tracker


def _fitted(
    detections: Detections, options: Mapping[str, Any], hindsight: Mapping[str, bool]
) -> "Tracker":
    from tf_alignnet.tracking import Tracker
    from tf_alignnet.tracking.hindsight.stages import require_possible

    stages = {name: hindsight[name] for name in ("fill_gaps", "divisions")}
    require_possible(detections.columns, closed="max_objects" in options, **stages)
    tracker = Tracker(**options)
    print(f"Learning from {len(detections):,} rows.", file=sys.stderr)
    return tracker.fit_as_read(detections)


def _print_scores(detections: Detections, tracks: Tracks, truth: str) -> None:
    from tf_alignnet.tracking import count_errors, score_tracks

    rows = detections.frame_numbers, detections.true_ids(truth), tracks.ids[: len(detections)]
    print(score_tracks(*rows).describe(), count_errors(*rows).describe(), sep="\n")


def _write_others(tracker: "Tracker", tracks: Tracks, out: Outputs) -> None:
    if out.lineage:
        table, graph = out.lineage
        with outputs.file(table, overwrite=out.overwrite) as partial:
            lineage_table(tracks).to_csv(partial, sep=" ", header=False, index=False)
        outputs.write_json(graph, napari_graph(tracks), overwrite=out.overwrite)
        print(printable(f"Lineage: {table} and {graph}"))
    for name, path in out.reviews.items():
        review = doubts_table(tracks) if name == "doubts" else summary_table(tracks)
        tables.write_table(review, path, overwrite=out.overwrite)
        print(printable(f"{name.capitalize()}: {path}"))
    if out.tracker is not None:
        tracker.save(out.tracker, overwrite=out.overwrite)
        print(printable(f"Tracker: {out.tracker}"))
    if out.picture is not None:
        from tf_alignnet.tracking import plot_tracks

        with outputs.file(out.picture, overwrite=out.overwrite) as partial:
            plot_tracks(tracks).savefig(partial, dpi=110)
        print(printable(f"Picture: {out.picture}"))
