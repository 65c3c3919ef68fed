"""The small tables, slots and source files from which `make` stores a release."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import tf_alignnet as an
from tests import vqa_files

SCENE = {
    "objects": [
        {"name": "cup", "attributes": ["red", "metal"]},
        {"name": "cup", "attributes": ["blue", "rubber"]},
        {"name": {"table": 0.75, "desk": 0.25}, "attributes": {"brown": 0.75, "black": 0.25}},
    ],
    "relations": [{"source": 0, "name": "on", "target": 2}],
}
QUESTIONS = {
    "What color is the shiny cup?": "red",
    "Is there a rubber cup?": "yes",
    "How many cups are there?": "2",
}
PHOTO_QUESTIONS = ["Is there a cup?", "What color is the table?"]


def write_files():
    """Writes the models' inputs, and the source files of datasets, into the working folder."""
    rng = np.random.default_rng(0)
    objects = rng.random((12, 1, 4, 6)) + rng.normal(0, 0.01, (12, 10, 4, 6)).cumsum(axis=1)
    order = rng.random((12, 10, 4, 1)).argsort(axis=2)
    slots = np.take_along_axis(objects, order, axis=2).astype(np.float32)
    pair = {
        "before": slots[:2, 0].tolist(),
        "before_mask": [[True, True, True, False], [True, False, True, True]],
        "after": slots[:2, 1].tolist(),
        "after_mask": [[True, True, False, True], [True, True, True, True]],
    }
    slots[rng.random((12, 10, 4)) < 0.1] = np.nan
    np.save("slots.npy", slots)
    Path("inputs.json").write_text(json.dumps({"AlignNet": pair, "questions": list(QUESTIONS)}))
    Path("scene.json").write_text(json.dumps(SCENE))
    Path("vectors.txt").write_text("red " + " ".join(map(str, np.linspace(-1, 1, 8).round(2))))
    vqa_files.write(Path("sources/vqa"))


def detections():
    """For each stored tracker, its table and its options. `true_id` is -1 for clutter."""
    rng = np.random.default_rng(0)
    ignore = {"ignore": ["true_id"]}

    real = an.tracking.example_table(objects=5, frames=50)
    real["score"] = rng.uniform(0.75, 1, len(real)).round(2)
    twins = real.sample(20, random_state=0).assign(true_id=-1, score=0.6)
    twins[["x", "y"]] += rng.normal(0, 0.5, (20, 2)).round(1)
    false = real.sample(40, random_state=1).assign(true_id=-1)
    false[["x", "y"]] = rng.uniform(0, real["x"].max(), (40, 2)).round(1)
    false["score"] = rng.uniform(0.1, 0.4, 40).round(2)
    cues = pd.concat([real, twins, false]).sort_values("frame", kind="stable", ignore_index=True)
    cues["class"] = np.where(cues["true_id"] % 2, "cat", "dog")
    embedding = rng.normal(size=(6, 100))[cues["true_id"]] + rng.normal(0, 0.7, (len(cues), 100))
    embedding[cues["true_id"] < 0] = rng.normal(size=(60, 100))
    cues = cues.join(pd.DataFrame(embedding.round(1)).add_prefix("e"))

    poses = an.tracking.example_table(objects=3, frames=50, seed=2)
    for part, offset in (("head", 6), ("thorax", 0), ("tail", -6)):
        for axis in "xy":
            poses[f"{part}_{axis}"] = (poses[axis] + rng.normal(offset, 0.3, len(poses))).round(1)
    poses.loc[rng.random(len(poses)) < 0.1, ["tail_x", "tail_y"]] = np.nan

    frame, true_id = np.nonzero((np.arange(50)[:, None] + 4 * np.arange(6)) % 24 < 8)
    places = np.stack([true_id % 3, true_id // 3], axis=1) + rng.normal(0, 0.02, (len(frame), 2))
    still = pd.DataFrame({"frame": frame, "true_id": true_id})
    still[["x", "y"]] = places.round(3)
    return {
        "cues": (cues, ignore),
        "poses": (poses.drop(columns=["x", "y", "w", "h"]), ignore | {"max_objects": 3}),
        "still": (still, ignore),
    }
