"""The time that a live stream takes a frame, beside ByteTrack's.

python -m benchmarks.track_stream [SEQUENCE...]    # Needs the `trackers` package.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import supervision
import trackers

from benchmarks.track_data import Sequence
from tf_alignnet import tracking

_FRAMES, _REPEATS = 120, 5


def tables(sequences: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Generated boxes with scores, and the first frames of any MOTChallenge folders."""
    for objects in (10, 50, 200):
        table = tracking.example_table(objects=objects, frames=_FRAMES).drop(columns="true_id")
        yield str(objects), table.assign(score=np.random.default_rng(0).uniform(0.8, 1, len(table)))
    for folder in map(Path, sequences):
        table = Sequence(folder).table.set_axis(["frame", *"xywh", "score"], axis=1)
        table[["x", "y"]] += table[["w", "h"]].to_numpy() / 2
        yield folder.name, table[table["frame"] <= _FRAMES]


def main() -> None:
    """Prints CPU-milliseconds a frame: the least of a few runs, which the trackers take in turn."""
    print("objects  ByteTrack  update(Detections)  update_array  update(DataFrame)")
    for name, table in tables(sys.argv[1:]):
        tracker = tracking.Tracker().fit(table)
        rows = [part for _, part in table.groupby("frame")]
        arrays = [part[tracker.columns.inputs].to_numpy() for part in rows]
        boxes = [
            supervision.Detections(
                np.hstack([a[:, :2] - a[:, 2:4] / 2, a[:, :2] + a[:, 2:4] / 2]), confidence=a[:, 4]
            )
            for a in arrays
        ]
        times = np.zeros((_REPEATS, 4))
        for run in times:
            updates = [trackers.ByteTrackTracker().update, tracker.update]
            updates += [tracker.update_array, tracker.update]
            for i, frames in enumerate((boxes, boxes, arrays, rows)):
                tracker.reset()
                start = time.process_time()
                for frame in frames:
                    updates[i](frame)
                run[i] = 1000 * (time.process_time() - start) / len(frames)
        print("{:>7} {:10.2f} {:19.2f} {:13.2f} {:18.2f}".format(name, *times.min(axis=0)))


if __name__ == "__main__":
    main()
