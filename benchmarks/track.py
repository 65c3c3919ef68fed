"""Accuracy and speed of the tracker, beside whichever of its peers are installed.

    python -m benchmarks.track DATA [--part=cases|mot] [--only=NAME,...] [--output=FOLDER]

DATA/cases/NAME holds `input.csv` (frame, x, y, w, h and any features; x and y are the centre) and
`truth.csv` (each row's `id`). DATA/mot/NAME is a MOTChallenge sequence, and needs `trackeval`.
"""

import argparse
import contextlib
import io
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import track_peers
from tf_alignnet import tracking

OURS = "AlignNet"


def ours(tracker: tracking.Tracker, table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, float]]:
    """The tracks, and the CPU-seconds of fitting and of the first `track` after it."""
    start = time.process_time()
    tracker.fit(table)
    fitted = time.process_time()
    tracks = tracker.track(table)
    return tracks, {"fit": fitted - start, "seconds": time.process_time() - fitted}


def run_case(folder: Path, tracker: tracking.Tracker, output: Path) -> list[dict]:
    """One record for each tracker on a table with true ids."""
    table, truth = pd.read_csv(folder / "input.csv"), pd.read_csv(folder / "truth.csv")["id"]
    frames, boxes = table["frame"].to_numpy(), table[["x", "y", "w", "h"]].to_numpy(float)
    tracks, times = ours(tracker, table)
    tracks.to_csv(output / f"{folder.name}.csv", index=False)
    results = {OURS: (tracks["track_id"].to_numpy(), times["seconds"])}
    for name, peer in track_peers.installed().items():
        results[name] = peer(frames, boxes, np.ones(len(table)))
    records = []
    for name, (ids, seconds) in results.items():
        scores = tracking.score_tracks(frames, truth, ids)
        records.append(
            {
                "case": folder.name,
                "tracker": name,
                "IDF1": 100 * scores.idf1,
                "long absences kept": scores.long_absences_kept,
                "frames a CPU-second": len(np.unique(frames)) / seconds,
                "CPU-seconds to fit": times["fit"] if name == OURS else np.nan,
            }
        )
    return records


def run_sequence(folder: Path, tracker: tracking.Tracker, output: Path) -> list[dict]:
    """One record for each tracker on a real detector's output."""
    file = tracking.TableFile.read(folder / "det" / "det.txt")
    boxes = file.table[["bb_left", "bb_top", "bb_width", "bb_height"]].to_numpy(float, copy=True)
    boxes[:, :2] += boxes[:, 2:] / 2
    frames, scores = file.table["frame"].to_numpy(), file.table["conf"].to_numpy(float)
    tracks, times = ours(tracker, file.table)
    results = {OURS: tracks["track_id"].to_numpy()}
    for name, peer in track_peers.installed().items():
        results[name] = peer(frames, boxes, scores)[0]
    records = []
    for name, ids in results.items():
        file.write(tracks.assign(track_id=ids), output / name / f"{folder.name}.txt")
        fit = {"CPU-seconds to fit": times["fit"] if name == OURS else np.nan}
        records.append(
            {"case": folder.name, "tracker": name, **trackeval(folder, output, name), **fit}
        )
    return records


def trackeval(folder: Path, output: Path, name: str) -> dict[str, float]:
    """IDF1 and HOTA of output/name. Distractors are removed where the truth has MOT17's classes."""
    import trackeval

    classes = folder.name.startswith(("MOT16", "MOT17", "MOT20"))
    config = {
        "GT_FOLDER": str(folder.parent),
        "TRACKERS_FOLDER": str(output),
        "TRACKERS_TO_EVAL": [name],
        "TRACKER_SUB_FOLDER": "",
        "SKIP_SPLIT_FOL": True,
        "SEQ_INFO": {folder.name: None},
        "BENCHMARK": folder.name[:5] if classes else "MOT15",
    }
    with contextlib.redirect_stdout(io.StringIO()):
        dataset = trackeval.datasets.MotChallenge2DBox(config)
        raw = dataset.get_raw_seq_data(name, folder.name)
        data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
        return {
            "IDF1": 100 * trackeval.metrics.Identity().eval_sequence(data)["IDF1"],
            "HOTA": 100 * trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean(),
        }


def report(records: pd.DataFrame) -> None:
    """Prints a table for each measure, with a last row over all cases."""
    totals = {
        "long absences kept": "sum",
        "frames a CPU-second": "median",
        "CPU-seconds to fit": "max",
    }
    for measure in records.columns[2:]:
        table = records.pivot_table(measure, "case", "tracker", sort=False)
        total = totals.get(measure, "mean")
        table.loc[total] = table.agg(total)
        print(f"\n{measure}\n{table.round(1).rename_axis(index=None, columns=None).to_string()}")


def main(argv: list[str] | None = None) -> None:
    """Runs the benchmark."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["cases", "mot"], help="Default: whichever are there.")
    parser.add_argument("--only", help="The names of some cases.")
    parser.add_argument("--output", type=Path, help="Keeps the tracks in this folder.")
    parser.add_argument("--steps", type=int, help="As for `alignnet track`.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--warm",
        action="store_true",
        help="Fits one tracker again and again. The ids are the same, and the fits skip tracing.",
    )
    arguments = parser.parse_args(argv)
    options = {"seed": arguments.seed} | (
        {} if arguments.steps is None else {"steps": arguments.steps}
    )

    found, tracker = False, tracking.Tracker(**options)
    with tempfile.TemporaryDirectory() as scratch:
        for part, run in (("cases", run_case), ("mot", run_sequence)):
            folders = [
                folder
                for folder in sorted((arguments.data / part).glob("*/"))
                if arguments.part in (None, part)
                and (arguments.only is None or folder.name in arguments.only.split(","))
            ]
            if not folders:
                continue
            found, records = True, []
            output = (arguments.output or Path(scratch)) / part
            output.mkdir(parents=True, exist_ok=True)
            for folder in folders:
                print(folder.name, flush=True)
                tracker = tracker if arguments.warm else tracking.Tracker(**options)
                records += run(folder, tracker, output)
            report(pd.DataFrame(records))
    if not found:
        parser.error(f"{arguments.data} holds no such cases/NAME or mot/NAME.")


if __name__ == "__main__":
    main()
