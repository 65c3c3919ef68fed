"""Counts of people in MOTChallenge's videos, asked in English and answered from the pixels.

python -m benchmarks.time.people DATA CACHE

DATA holds MOTChallenge folders with a video.mp4, and CACHE keeps DETR's boxes. A count is right if
it is within one, or 20%, of the truth's. The baseline counts the boxes of a frame, and for the
other questions takes ByteTrack's ids, if it is installed.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import alignnet_vision as vision
import nsm_keras as nsm
import tf_alignnet as an
from alignnet_io import tables
from alignnet_vision.video import detection
from benchmarks import track_peers
from train.track import observations

QUESTIONS = {
    "start": "How many people are there at the start?",
    "end": "How many people are there at the end?",
    "at once": "What is the largest number of people in view at once?",
    "in all": "How many different people appear in the video?",
    "left": "How many people walk to the left?",
    "right": "How many people walk to the right?",
}
_RENUMBERS_RETURNS = "PETS09-S2L1"


def counts(rows: pd.DataFrame, first: int, last: int) -> dict[str, int]:
    """From `frame`, `id`, `x` and `w`. To go one way is to end a body's width from the start."""
    at_once, tracks = rows.groupby("frame").size(), rows[rows["id"] >= 0].groupby("id")
    shifts = (tracks["x"].last() - tracks["x"].first()) / tracks["w"].median()
    found = (at_once.get(first, 0), at_once.get(last, 0), at_once.max(), len(shifts))
    return dict(zip(QUESTIONS, (*found, sum(shifts < -1), sum(shifts > 1)), strict=True))


def true_counts(folder: Path, frames: int) -> dict[str, int]:
    """Those of the people that the benchmark scores, hidden ones included."""
    truth = pd.read_csv(folder / "gt" / "gt.txt", header=None)
    truth = truth[(truth[6] != 0) & ((truth[7] == 1) | ("MOT17" not in folder.name))]
    rows = {"frame": truth[0], "id": truth[1], "x": truth[2] + truth[4] / 2, "w": truth[4]}
    return counts(pd.DataFrame(rows).sort_values("frame"), 1, frames)


def score(folder: Path, cache: Path, model: nsm.StateMachine) -> pd.DataFrame:
    """A row for each question about one video."""
    video, finder = vision.Video(folder / "video.mp4"), detection.finder_for("person")
    if not (path := cache / f"{folder.name}.csv").exists():
        tables.write_table(detection.find_in({folder.name: video}, finder, None), path)
    table = detection.with_roles(pd.read_csv(path), video.fps)
    table = table[table["frame"].isin(detection.chosen_frames(video, finder, None))]
    tracks = observations.tracked(vision.with_video(table, video), an.Tracker())
    scene, start = nsm.scene_from_tracks(tracks, video), time.perf_counter()
    ours = [float(model.ask(scene, question).guess) for question in QUESTIONS.values()]
    print(f"{folder.name}: {(time.perf_counter() - start) / len(ours):.2f} s a question")
    columns = {
        "truth": true_counts(folder, len(video)),
        "ours": dict(zip(QUESTIONS, ours, strict=True)),
    }
    for peer in track_peers.installed(has_sizes=True).get("ByteTrack", []):
        steps = np.unique(table["frame"], return_inverse=True)[1]
        ids = peer(steps, table[list("xywh")].to_numpy(), table["confidence"].to_numpy())[0]
        columns["baseline"] = counts(table.assign(id=ids), 0, len(video) - 1)
    return pd.DataFrame(columns).drop(["in all"] * (folder.name == _RENUMBERS_RETURNS))


def main() -> None:
    """Prints every count, and the share that is right."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    arguments, model = parser.parse_args(), nsm.pretrained()
    folders = sorted(arguments.data.glob("*/"))
    table = pd.concat({folder.name: score(folder, arguments.cache, model) for folder in folders})
    errors = table.drop(columns="truth").sub(table["truth"], axis=0).abs()
    is_right = errors.le(np.maximum(1, 0.2 * table["truth"]), axis=0)
    print(table.to_string(), (100 * is_right.mean()).round(1).to_string(), sep="\n")


if __name__ == "__main__":
    main()
