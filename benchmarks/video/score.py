"""Accuracy of tracking with pixels, beside BoT-SORT if the `trackers` package is installed.

python -m benchmarks.video.score DATA CACHE [--parts=boxes,walked,pixels,animals] [--seeds=0,1,2]

DATA/people holds MOTChallenge folders with a video.mp4, and DATA/animals folders with a video.mp4
and a truth.csv of `frame`, `id`, `x` and `y`. CACHE keeps the walked clips and DETR's boxes.
"""

import argparse
import importlib.util
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

import alignnet_vision as vision
from alignnet_io import tables
from alignnet_io.detections import Detections, Tracks
from alignnet_vision.video import detection
from benchmarks.track_data import BOX, Sequence
from benchmarks.video import walking
from tf_alignnet.tracking import Tracker

Scores = Iterator[tuple[str, float]]

_REACH = {"flies": 23, "zebrafish": 19}  # An animal is matched within so many pixels.
_DETECTED = ("KITTI-17", "TUD-Stadtmitte")


def hota(folder: Path, detections: Detections, ids: np.ndarray) -> float:
    """Of any boxes, against a MOTChallenge folder's truth."""
    sequence, sizes = Sequence(folder), np.asarray(detections.sizes)
    boxes = pd.DataFrame(np.hstack([detections.centres - sizes / 2, sizes]), columns=BOX)
    sequence.table = boxes.assign(frame=detections.frame_numbers + 1 - detections.time_origin)
    return sequence.score(ids)["HOTA"]


def idf1(truth: pd.DataFrame, tracks: Tracks, reach: float) -> float:
    """Of centres, which are right within `reach` of the true ones."""
    found = tracks.table[tracks.ids >= 0]
    pairs = truth.merge(found, on="frame")
    near = pairs[np.hypot(pairs["x_x"] - pairs["x_y"], pairs["y_x"] - pairs["y_y"]) <= reach]
    shared = pd.crosstab(near["id"], near["track_id"]).to_numpy()
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return 200 * right / (len(truth) + len(found))


def bot_sort(folder: Path, detections: Detections) -> Scores:
    """With its camera compensation, on the same boxes and frames."""
    if not importlib.util.find_spec("trackers"):
        return
    import supervision
    import trackers

    video, halves = vision.Video(folder / "video.mp4"), np.asarray(detections.sizes) / 2
    corners = np.hstack([detections.centres - halves, detections.centres + halves])
    peer, ids = trackers.BoTSORTTracker(frame_rate=video.fps), np.full(len(detections), -1)
    for number, pixels in video.read():
        rows = np.flatnonzero(detections.frames - detections.time_origin == number)
        scores = detections.values[rows, -1]
        given = supervision.Detections(corners[rows], confidence=scores, data={"row": rows})
        if len(result := peer.update(given, np.ascontiguousarray(pixels[..., ::-1]))):
            ids[result.data["row"]] = result.tracker_id
    yield "BoT-SORT", hota(folder, detections, ids)


def with_given_boxes(folder: Path, seeds: list[int]) -> Scores:
    """HOTA of `track det.txt`, without and with `--video`."""
    plain = tables.read_detections(folder / "det" / "det.txt")
    yield from bot_sort(folder, plain)
    for seed in seeds:
        tracker = Tracker(seed=seed)
        yield "no video", hota(folder, plain, tracker.fit(plain).track(plain).ids)
        seen = vision.with_video(plain, folder / "video.mp4", seed=seed)
        yield "--video", hota(folder, seen, tracker.fit(seen).track(seen).ids)
        yield "--video --refine", hota(folder, seen, tracker.track(seen, refine=True).ids)


def from_pixels(folder: Path, seeds: list[int], cache: Path) -> Scores:
    """HOTA of `track video.mp4 --find=person`, in every frame and at the default stride."""
    video, finder = vision.Video(folder / "video.mp4"), detection.finder_for("person")
    if not (path := cache / f"{folder.name}.csv").exists():
        tables.write_table(detection.find_in({folder.name: video}, finder, 1), path)
    table = detection.with_roles(pd.read_csv(path), video.fps)
    yield from bot_sort(folder, Detections.find(table))
    for name, every in (("--every=1", 1), ("default stride", None)):
        rows = table[table["frame"].isin(detection.chosen_frames(video, finder, every))]
        for seed in seeds:
            seen = vision.with_video(rows, video, seed=seed)
            tracks = vision.fill_skipped(Tracker(seed=seed).fit(seen).track(seen))
            yield name, hota(folder, tracks.detections, tracks.ids)


def animals(folder: Path, seeds: list[int]) -> Scores:
    """IDF1 of `track video.mp4 --find=moving`, and its CPU time."""
    video, start = vision.Video(folder / "video.mp4"), time.process_time()
    seen = vision.detect(video, "moving")
    yield "seconds of video", len(video) / (video.fps or np.nan)
    yield "CPU-seconds to detect", time.process_time() - start
    for seed in seeds:
        start = time.process_time()
        tracks = Tracker(seed=seed).fit(seen).track(seen)
        yield "CPU-seconds to track", time.process_time() - start
        yield "IDF1", idf1(pd.read_csv(folder / "truth.csv"), tracks, _REACH[folder.name])


def scores_of(part: str, folder: Path, seeds: list[int], cache: Path) -> Scores:
    """Those of one clip in one part of the benchmark."""
    if part == "walked":
        if not ((walked := cache / "walked" / folder.name) / "video.mp4").exists():
            walking.write(folder, walked)
        return with_given_boxes(walked, seeds)
    if part == "pixels":
        return from_pixels(folder, seeds, cache) if folder.name in _DETECTED else iter(())
    return animals(folder, seeds) if part == "animals" else with_given_boxes(folder, seeds)


def main() -> None:
    """Prints a table for each part, averaged over the seeds."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    for flag, default in (("--parts", "boxes,walked,pixels,animals"), ("--seeds", "0,1,2")):
        parser.add_argument(flag, type=lambda text: text.split(","), default=default)
    arguments = parser.parse_args()
    seeds = list(map(int, arguments.seeds))
    for part in arguments.parts:
        folders = sorted(
            (arguments.data / ("animals" if part == "animals" else "people")).glob("*/")
        )
        records = [
            (f.name, *s) for f in folders for s in scores_of(part, f, seeds, arguments.cache)
        ]
        table = pd.DataFrame(records).pivot_table(2, 0, 1, sort=False)
        table.loc["mean"] = table.mean()
        print(
            f"\n{part}\n{table.rename_axis(index=None, columns=None).round(1).to_string()}",
            flush=True,
        )


if __name__ == "__main__":
    main()
