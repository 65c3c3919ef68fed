"""The time that a live stream takes a frame, beside ByteTrack's, on generated boxes.

python -m benchmarks.track_stream    # Needs the `trackers` package.
"""

import time

import numpy as np
import supervision
import trackers

from tf_alignnet import tracking

_FRAMES, _REPEATS = 120, 3


def main() -> None:
    """Prints CPU-milliseconds a frame: the least of a few runs, which the trackers take in turn."""
    print("objects  ByteTrack  update(Detections)  update_array  update(DataFrame)")
    for objects in (10, 50, 200):
        table = tracking.example_table(objects=objects, frames=_FRAMES).drop(columns="true_id")
        table["confidence"] = np.random.default_rng(0).uniform(0.8, 1, len(table))
        tracker = tracking.Tracker(steps=0).fit(table)  # Training changes no operation of the step.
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
        print("{:7} {:10.2f} {:19.2f} {:13.2f} {:18.2f}".format(objects, *times.min(axis=0)))


if __name__ == "__main__":
    main()
