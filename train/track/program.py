"""`alignnet track`: reads a table, fits or loads a tracker, and writes and reports the tracks."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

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
from alignnet_io.tables.writing import plain_kind_of

if TYPE_CHECKING:
    from tf_alignnet.tracking import Tracker


class Outputs(NamedTuple):
    """What the command writes.

    Attributes:
        tracks: The table.
        writing: Arguments of `TableFile.write`, such as its `format`.
        lineage: With divisions, the challenge's table and napari's graph.
        reviews: Any of the tables "doubts" and "summary".
        picture: The picture, if any.
        tracker: The folder for the fitted tracker, if any.
        overwrite: Whether these may replace what exists.
    """

    tracks: Path
    writing: Mapping[str, Any]
    lineage: Sequence[Path]
    reviews: Mapping[str, Path]
    picture: Path | None
    tracker: Path | None
    overwrite: bool


def run(
    sources: Sequence[Path],
    out: Outputs,
    *,
    reading: Mapping[str, Any],
    roles: Mapping[str, Any],
    training: Mapping[str, Any],
    limits: Mapping[str, Any],
    hindsight: Mapping[str, bool],
    model: str | None,
    truth: str | None,
) -> None:
    """Runs the command with its flags. Every mistake that can be found before training is.

    `reading` holds arguments of `TableFile.read`, `hindsight` those of `Tracker.track`, and the
    three between them those of `Tracker`. Only `limits` and the roles `by`, `known`
    and `fps` apply to a `model`.
    """
    max_age = times.checked_age(limits.get("max_age"))
    for path in out.reviews.values():
        plain_kind_of(path)
    file = tables.TableFile.read(sources, **reading)
    truth = None if truth is None else cells.find(file.table, truth)
    if model is None:
        ignored = [cells.find(file.table, name) for name in roles.get("ignore", ())]
        roles = {**roles, "ignore": list(dict.fromkeys(filter(None, [*ignored, truth])))}
        detections = Detections.find(file.table, **roles)
        detections.in_frames(max_age)
    else:
        tracker = _loaded(model, limits, truth)
        columns = tracker.columns.with_by(file.table, roles.get("by"))
        columns = columns.for_table(file.table, known=roles.get("known"), fps=roles.get("fps"))
        detections = Detections.of(file.table, columns)
    detections.known_ids  # noqa: B018  (It refuses an id that is set twice in a frame.)
    file.require_writable_as(
        out.tracks, detections, fill_gaps=hindsight["fill_gaps"], **out.writing
    )
    if model is None:
        tracker = _fitted(detections, {**roles, **training, **limits}, hindsight)

    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always", tables.DoubtfulTracksWarning)
        tracks = tracker.track(detections, by=detections.columns.by, **hindsight)
    notes = file.write(tracks, out.tracks, overwrite=out.overwrite, **out.writing)
    print(file.describe() + notes + tracker.describe(), "", tracker.summarise(tracks), sep="\n")
    if truth is not None:
        _print_scores(detections, tracks, truth)
    print(f"\nTracks: {printable(str(out.tracks))}")
    _write_others(tracker, tracks, out)
    sys.stdout.flush()
    for doubt in doubts:  # They come last, where they are seen.
        warnings.warn(doubt.message, stacklevel=1)


def _loaded(model: str, limits: Mapping[str, Any], truth: str | None) -> "Tracker":
    from tf_alignnet.tracking import Tracker

    tracker = Tracker.load(model)
    tracker.set_limits(**{**tracker.limits, **limits})
    if truth in tracker.columns.inputs:
        raise ValueError(f"--truth={truth} is a column that the tracker in {model} uses.")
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
