"""How the tracker's time and memory grow with frames and with objects, on generated tables.

python -m benchmarks.track_scaling
"""

import resource
import time

from tf_alignnet import tracking

# In each series, a table has ten times the frames or the objects of the one before.
SERIES = (
    [(10, 1_000), (10, 10_000), (10, 100_000)],
    [(10, 200), (100, 200)],
    [(100, 20), (1_000, 20), (10_000, 20)],
)


def main() -> None:
    """Prints one line a table. A series is fitted on its first table, and each is timed warm."""
    print("objects   frames  CPU-seconds  ratio  peak GB   IDF1")
    tracker = tracking.Tracker()
    for series in SERIES:
        previous = None
        for objects, frames in series:
            table = tracking.example_table(objects=objects, frames=frames)
            if previous is None:
                tracker.fit(table)
            tracker.track(table[table["frame"] < max(frames // 100, min(frames, 200))])
            start = time.process_time()
            ids = tracker.track(table)["track_id"]
            seconds = time.process_time() - start
            ratio = "" if previous is None else f"{seconds / previous:.1f}"
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts KiB.
            idf1 = 100 * tracking.score_tracks(table["frame"], table["true_id"], ids).idf1
            print(f"{objects:7,} {frames:8,} {seconds:12.2f} {ratio:>6} {peak:8.2f} {idf1:6.1f}")
            previous = seconds


if __name__ == "__main__":
    main()
