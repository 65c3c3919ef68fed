"""The recipes of docs/tables.md run as they are written."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sleap_io as sio

from alignnet_io import tables
from tests.train import processes
from train import cli

RECIPES = (processes.ROOT / "docs/tables.md").read_text().partition("## Recipes")[2]
# Places [frames, objects, 2] of two objects that go right, and are listed in changing order.
PLACES = np.array([[[10 + t + t % 2, 12], [20 + 2 * t, 40]][:: (-1) ** t] for t in range(8)], float)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(source):
    [command] = re.findall(rf"^alignnet (track {source} .*)", RECIPES, re.MULTILINE)
    assert cli.main(command.split()) == 0


def test_from_ultralytics():
    labels = Path("runs/detect/predict/labels")
    labels.mkdir(parents=True)
    for t, places in enumerate(PLACES / 64, 1):
        lines = (f"0 {x:g} {y:g} 0.1 0.1 0.9\n" for x, y in places)
        (labels / f"street_{t}.txt").write_text("".join(lines))
    run("runs/detect/predict")
    heights = pd.read_csv("street.csv").groupby("track_id")["y_center"].agg(set)
    assert heights.tolist() == [{12 / 64}, {40 / 64}]


def test_from_supervision():
    Path("sink.csv").write_text(
        "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame\n"
        "10.0,20.0,30.0,60.0,0,0.9,,person,0\n"
    )
    found = tables.read_detections("sink.csv")
    assert (found.columns.anchor, found.values[0, :4].tolist()) == ("corners", [10, 20, 30, 60])


def test_from_sleap_and_deeplabcut_and_back():
    skeleton, video = sio.Skeleton(["nose", "tail"]), sio.Video("mice.mp4", open_backend=False)
    poses = np.stack([PLACES, PLACES - [4, 0]], axis=2)
    frames = [
        sio.LabeledFrame(video, t, [sio.Instance.from_numpy(pose, skeleton) for pose in both])
        for t, both in enumerate(poses)
    ]
    sio.save_slp(sio.Labels(frames), "mice.slp")
    run("mice.slp")
    heights = sio.load_slp("mice_tracked.slp", open_videos=False).numpy()[:, :, 0, 1]
    assert heights.tolist() == [[12, 40]] * 8

    levels = {"scorer": ["net"], "individuals": "ab", "bodyparts": ["nose", "tail"], "coords": "xy"}
    names = pd.MultiIndex.from_product(list(map(list, levels.values())), names=list(levels))
    pd.DataFrame(poses.reshape(8, -1), columns=names).to_hdf("mice_el.h5", key="tracks")
    run("mice_el.h5")
    heights = pd.read_hdf("mice_tracked.h5").xs(("nose", "y"), axis=1, level=[2, 3])
    assert heights.to_numpy().tolist() == [[12, 40]] * 8


def test_from_regionprops_to_napari():
    masks = np.zeros((8, 64, 64), int)
    for mask, places in zip(masks, PLACES.astype(int), strict=True):
        for label, (x, y) in enumerate(places, 1):
            mask[y - 1 : y + 2, x - 1 : x + 2] = label
    [code] = re.findall(r"```python\n(.*?)```", RECIPES, re.DOTALL)
    exec(code, names := {"masks": masks})
    data = names["data"]
    assert data[data[:, 0] == 1, 1:].tolist() == [[t, 40, 20 + 2 * t] for t in range(8)]
