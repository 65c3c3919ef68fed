"""Accuracy of the tracker, beside whichever of its peers are installed.

    python -m benchmarks.track DATA [--parts=detections,mot,cases,points] [--seeds=0,1,2]

Each part is a folder of sequences under DATA. A sequence is either `input.csv` (frame, x, y, any
w and h, and any features; x and y are the centre) with `truth.csv` (each row's `id`), or a
MOTChallenge folder with `det/det.txt` and `gt/gt.txt`. In the order of their names, the 1st, 3rd,
... sequence of a part is for development, and the others are held out.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import track_peers, track_reliability
from benchmarks.track_data import BOX, Sequence, sequences
from tf_alignnet import tracking

OURS, UNTRAINED, LIVE = "AlignNet", "AlignNet-steps0", "AlignNet-live"
# The width of a generated embedding, and its cosine within an object and between objects.
_WIDTH, _WITHIN, _BETWEEN = 512, 0.7, 0.4


def with_embedding(table: pd.DataFrame, identities: np.ndarray) -> pd.DataFrame:
    """`table` with a generated embedding, in which rows of the same identity are more alike."""
    rng, codes = np.random.default_rng(0), pd.factorize(identities)[0]
    common, own, noise = (rng.normal(size=(n, _WIDTH)) for n in (1, codes.max() + 1, len(codes)))
    shares = np.sqrt(np.diff([0, _BETWEEN, _WITHIN, 1]) / _WIDTH)
    values = shares[0] * common + shares[1] * own[codes] + shares[2] * noise
    return table.join(pd.DataFrame(values).add_prefix("embedding_"))


def streamed(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The two columns that a tracker with no fit gives, a frame at a time."""
    tracker = tracking.Tracker(seed=seed)
    tracks = pd.concat([tracker.update(rows) for _, rows in table.groupby("frame")])
    return tracks.loc[table.index, ["track_id", "track_confidence"]]


def our_tracks(
    sequence: Sequence, trackers: dict[tuple[str, int], tracking.Tracker], embedding: str | None
) -> Iterator[tuple[str, int, pd.DataFrame, float]]:
    """For each of our trackers: its name, its seed, its two columns, and the seconds of its fit."""
    table = sequence.table
    if embedding:
        identities = sequence.true_ids if embedding == "identity" else np.arange(len(table))
        table = with_embedding(table, identities)
    for (name, seed), tracker in trackers.items():
        if name == LIVE:
            yield name, seed, streamed(table, seed), np.nan
            continue
        start = time.process_time()
        tracker.fit(table)
        seconds = time.process_time() - start
        yield name, seed, tracker.track(table)[["track_id", "track_confidence"]], seconds


def peer_tracks(
    sequence: Sequence, wanted: list[str] | None
) -> Iterator[tuple[str, int, pd.DataFrame, float]]:
    """The same for the peers. Of a peer's several settings, the truth chooses the best."""
    table = sequence.table
    if sequence.has_boxes_as_truth:
        boxes = table[BOX].to_numpy(float, copy=True)
        boxes[:, :2] += boxes[:, 2:] / 2
    else:
        boxes = table.filter(["x", "y", "w", "h"]).to_numpy(float)
    scores = np.asarray(table.get("conf", np.ones(len(table))), float)
    for name, settings in track_peers.installed(has_sizes=boxes.shape[1] == 4).items():
        if wanted is None or name in wanted:
            runs = [peer(table["frame"].to_numpy(), boxes, scores)[0] for peer in settings]
            best = max(runs, key=lambda ids: len(runs) == 1 or sequence.score(ids)["IDF1"])
            yield name, 0, pd.DataFrame({"track_id": best}), np.nan


def report(records: pd.DataFrame) -> None:
    """Prints a table for each measure, averaged over the seeds, with rows for the two halves."""
    for measure in records.columns.drop(["sequence", "half", "tracker", "seed"]):
        table = records.pivot_table(measure, ["half", "sequence"], "tracker", sort=False)
        if not table.empty:
            total = "sum" if measure in ("switches", "long absences kept") else "mean"
            totals = [table.groupby("half").agg(total), table.agg([total])]
            table = pd.concat([table.droplevel("half"), *totals]).rename_axis(columns=None)
            print(f"\n{measure}\n{table.round(1).to_string()}", flush=True)


def main(argv: list[str] | None = None) -> None:
    """Runs the benchmark."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    for flag, default, text in (
        ("--parts", "detections,mot,cases,points", "Default: whichever are there."),
        ("--only", None, "Sequences whose names hold one of these texts."),
        ("--trackers", None, f"Default: {OURS}, {LIVE}, {UNTRAINED} and the installed peers."),
        ("--seeds", "0", "Of our training."),
    ):
        parser.add_argument(flag, type=lambda text: text.split(","), default=default, help=text)
    parser.add_argument("--embedding", choices=["identity", "useless"], help="Adds one to ours.")
    parser.add_argument("--output", type=Path, help="Keeps the tracks in this folder.")
    parser.add_argument("--reliability", type=Path, help="Plots confidence on the held-out half.")
    arguments = parser.parse_args(argv)
    parts = [part for part in arguments.parts if (arguments.data / part).is_dir()]
    if not parts:
        parser.error(f"{arguments.data} holds none of {', '.join(arguments.parts)}.")

    seeds = list(map(int, arguments.seeds))
    trackers = {(name, n): tracking.Tracker(seed=n) for name in (OURS, LIVE) for n in seeds}
    trackers[UNTRAINED, 0] = tracking.Tracker(steps=0)
    trackers = {key: t for key, t in trackers.items() if key[0] in (arguments.trackers or key)}
    outcomes = {}
    for part in parts:
        records, held_out = [], []
        for number, sequence in enumerate(sequences(arguments.data / part)):
            if not any(text in sequence.name for text in arguments.only or [""]):
                continue
            half = "held out" if number % 2 else "development"
            found = [*our_tracks(sequence, trackers, arguments.embedding)]
            for name, seed, tracks, seconds in [*found, *peer_tracks(sequence, arguments.trackers)]:
                record = {"sequence": sequence.name, "half": half, "tracker": name, "seed": seed}
                scores = sequence.score(tracks["track_id"].to_numpy())
                records.append(record | scores | {"CPU-seconds to fit": seconds})
                if name == OURS and number % 2:
                    held_out.append(track_reliability.outcomes(sequence, tracks))
                if arguments.output:
                    folder = arguments.output / part / f"{name}-{seed}"
                    folder.mkdir(parents=True, exist_ok=True)
                    tracks.to_csv(folder / f"{sequence.name}.csv", index=False)
        if records:
            print(f"\n== {part} ==")
            report(pd.DataFrame(records))
        if held_out:
            outcomes[part] = pd.concat(held_out)
    if arguments.reliability:
        track_reliability.plot(outcomes, arguments.reliability)


if __name__ == "__main__":
    main()
