"""How many id switches the first doubts hold, and what setting the true ids in those rows mends.

python -m benchmarks.track_proofreading DATA/cases [--seeds=0,1,2]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import track_data
from tf_alignnet import tracking

# A person reads this share of the rows.
_READ = 0.01


def proofread(sequence: track_data.Sequence, tracker: tracking.Tracker) -> dict[str, float]:
    """The counts for one sequence, given a tracker that was fitted on it."""
    table, truth = sequence.table, sequence.true_ids
    tracks = tracker.track(table)
    read = tracking.doubts_table(tracks)["row"].to_numpy()[: round(_READ * len(table))]
    by_time = tracks.assign(true=truth).sort_values("frame")
    switched = by_time.index[by_time.groupby("true")["track_id"].diff().abs() > 0]
    chosen = {
        "doubts": read,
        "random rows": np.random.default_rng(0).choice(len(table), len(read), False),
    }
    counts = {"switches": len(switched), "among the doubts": np.isin(switched, read).sum()}
    results = {"online": tracks}
    for name, rows in chosen.items():
        known = pd.Series(truth).where(np.isin(table.index, rows))
        results[name] = tracker.track(table.assign(known=known), known="known")
    for name, found in results.items():
        scores = tracking.score_tracks(table["frame"], truth, found["track_id"])
        counts[f"wrong rows, {name}"] = (1 - scores.idf1) * len(table)
        counts[f"switches, {name}"] = scores.switches
    return counts


def main(argv: list[str] | None = None) -> None:
    """Prints the counts, as means over the seeds."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", default="0,1,2")
    arguments = parser.parse_args(argv)
    records = {
        (sequence.name, seed): proofread(sequence, tracking.Tracker(seed=seed).fit(sequence.table))
        for sequence in track_data.sequences(arguments.folder)
        for seed in map(int, arguments.seeds.split(","))
    }
    table = pd.DataFrame(records).T.groupby(level=0).mean()
    print(pd.concat([table, table.agg(["sum"])]).round().to_string())


if __name__ == "__main__":
    main()
