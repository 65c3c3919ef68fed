"""`alignnet track`: reads a table, fits or loads a tracker, and writes and reports the tracks."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from alignnet_io import tables
from alignnet_io.files import outputs
from alignnet_io.tables import cells, times

_TRAINING = ("min_confidence", "steps", "seed")


def run(
    source: Path | Sequence[Path],
    output: Path,
    *,
    options: Mapping[str, Any],
    limits: Mapping[str, Any],
    model: str | None,
    save_model: str | None,
    truth: str | None,
    picture: Path | None,
    overwrite: bool,
    reading: Mapping[str, Any] = {},
    layout: str | None = None,
    hindsight: Mapping[str, bool] = {},
    lineage: Sequence[Path] = (),
) -> None:
    """Runs the command with its flags. Every mistake that can be found before training is.

    `options` and `limits` hold arguments of `Tracker`. Only `limits` and the option `by` apply to
    one that is loaded from `model`. `reading` holds those of `TableFile.read`, and `hindsight`
    those of `Tracker.track`. With divisions, `lineage` names the files for the table and the graph.
    """
    training = {name: options[name] for name in _TRAINING if name in options}
    roles = {name: value for name, value in options.items() if name not in training}
    max_age = times.checked_age(limits.get("max_age"))
    file = tables.TableFile.read(source, **reading)
    table = file.table
    if truth is not None:
        truth = cells.find(table, truth)
        ignored = [cells.find(table, name) for name in roles.get("ignore", ())]
        roles = {**roles, "ignore": list(dict.fromkeys([*ignored, truth]))}

    if model is None:
        columns = tables.read_detections(table, **roles).columns
        columns.in_frames(max_age, 1.0)
        file.require_writable_as(output, columns, layout)

    from tf_alignnet import tracking
    from tf_alignnet.tracking.offline.hindsight import require_possible

    if model is None:
        require_possible(columns, closed="max_objects" in limits, **hindsight)
        print(f"Learning from {len(table):,} rows.", file=sys.stderr)
        tracker = tracking.Tracker(**roles, **training, **limits).fit(table)
    else:
        tracker = tracking.Tracker.load(model)
        tracker.set_limits(**{**tracker.limits, **limits})
        columns = tracker.columns.with_by(table, roles.get("by"))
        file.require_writable_as(output, columns, layout)
        if truth in tracker.columns.inputs:
            raise ValueError(f"--truth={truth} is a column that the tracker in {model} uses.")

    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always", tables.DoubtfulTracksWarning)
        tracks = tracker.track(table, by=roles.get("by"), **hindsight)
    file.write(tracks, output, columns, format=layout, overwrite=overwrite)
    print(
        file.describe() + tracker.describe(),
        "",
        tracker.summarise(tracks, by=roles.get("by")),
        sep="\n",
    )
    if truth is not None:
        frames, true_ids = columns.frame_numbers(table), _true_ids(table, truth, columns)
        ids = tracks["track_id"].iloc[: len(table)]
        for measure in (tracking.score_tracks, tracking.count_errors):
            print(measure(frames, true_ids, ids).describe())
    print(f"\nTracks: {output}")
    if lineage:
        with outputs.file(lineage[0], overwrite=overwrite) as partial:
            tables.lineage_table(tracks, columns).to_csv(
                partial, sep=" ", header=False, index=False
            )
        outputs.write_json(lineage[1], tables.napari_graph(tracks), overwrite=overwrite)
        print(f"Lineage: {lineage[0]} and {lineage[1]}")
    if save_model is not None:
        tracker.save(save_model, overwrite=overwrite)
        print(f"Tracker: {save_model}")
    if picture is not None:
        with outputs.file(picture, overwrite=overwrite) as partial:
            tracking.plot_tracks(tracks, columns).savefig(partial, dpi=110)
        print(f"Picture: {picture}")
    sys.stdout.flush()
    for doubt in doubts:  # They come last, where they are seen.
        warnings.warn(doubt.message, stacklevel=1)


def _true_ids(table: pd.DataFrame, truth: str, columns: tables.Columns) -> pd.Series:
    """The true ids, such that two recordings share none, and NaN for a row without one."""
    ids = cells.column(table, truth)
    known = ~(cells.blank(ids) | (cells.parse(ids)[0] < 0))
    return (ids.astype(str) + " in " + columns.recordings(table).astype(str)).where(known)
