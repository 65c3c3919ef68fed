"""Compares `track_confidence` with how often what it claims is true."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.track_data import Sequence

_BINS, _FEWEST_ROWS = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.99, 1), 50


def outcomes(sequence: Sequence, tracks: pd.DataFrame) -> pd.DataFrame:
    """The `confidence` of each row that can be judged, whether it is `first`, and if it is `right`.

    A track's first row is right if its object has had no id before. Any other is right if it shows
    the object that the track's previous row did.
    """
    rows = tracks.assign(frame=sequence.table["frame"], true=sequence.true_ids)
    rows = rows[rows["track_id"] >= 0].sort_values("frame", kind="stable")
    previous = rows.groupby("track_id")["true"].shift()
    right = np.where(previous.isna(), ~rows["true"].duplicated(), previous == rows["true"])
    found = {"confidence": rows["track_confidence"], "first": previous.isna(), "right": right}
    return pd.DataFrame(found)[(rows["true"] >= 0) & ~(previous < 0)]


def plot(parts: dict[str, pd.DataFrame], path: Path) -> None:
    """Draws a reliability diagram of each part's `outcomes`, and prints its numbers."""
    figure = Figure((5, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linestyle=":")
    for name, rows in parts.items():
        bins = rows.groupby(pd.cut(rows["confidence"], _BINS, include_lowest=True), observed=True)
        table = bins[["confidence", "right"]].mean().assign(rows=bins.size())
        print(f"\nreliability, {name}\n{table.round(3).to_string()}")
        shown = table[table["rows"] >= _FEWEST_ROWS]
        axes.plot(shown["confidence"], shown["right"], marker="o", label=name)
    axes.set(xlabel="track_confidence", ylabel="share of rows that are right")
    axes.legend()
    figure.savefig(path, dpi=100)
