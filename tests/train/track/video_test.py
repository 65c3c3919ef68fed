from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

import alignnet_vision as vision
from alignnet_vision.video import detection, example
from tests import clips
from train import cli


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    return cli.main(command.split())


def test_the_example_clip_has_one_id_for_each_beetle_through_crossings_and_a_return():
    example.write("beetles.mp4")
    assert run("track beetles.mp4 --find=moving --steps=0") == 0
    tracks = pd.read_csv("beetles_tracks.csv")
    offsets = example.paths()[tracks["frame"]] - tracks[["x", "y"]].to_numpy()[:, None]
    counts = pd.crosstab(np.linalg.norm(offsets, axis=2).argmin(axis=1), tracks["track_id"])
    assert counts.shape == (5, 5)
    assert counts.max().sum() > 0.99 * len(tracks)
    assert tracks.groupby("track_id")["frame"].diff().max() > 50


def test_videos_are_detected_on_beam_and_their_table_is_tracked_with_them():
    Path("clips").mkdir()
    for name, y in (("a", 30), ("b", 90)):
        places = np.array([[[15 + 3 * t, y]] for t in range(21)])
        clips.write(f"clips/{name}.mp4", clips.discs(places, [(0, 0, 0)]))
    assert run("detect clips --find=moving --every=2 --output=found.csv --beam=") == 0
    assert run("track found.csv --video=clips --steps=0 --render=both.mp4") == 0
    tracks = pd.read_csv("found_tracks.csv")
    assert tracks[["video", "track_id"]].drop_duplicates().to_numpy().tolist() == [
        ["a", 0],
        ["b", 1],
    ]
    assert tracks["filled"].tolist() == [t % 2 == 1 for t in range(21)] * 2
    np.testing.assert_allclose(tracks["x"], 15.5 + 3 * tracks["frame"], atol=1)
    assert len(vision.Video("both.mp4")) == 42


def test_masks_are_relabelled_for_the_challenge():
    masks = np.zeros((12, 40, 40), np.uint8)
    for t, frame in enumerate(masks):
        frame[2:8, t : t + 6], frame[30:36, t : t + 6] = 1 + t % 2, 2 - t % 2
    tifffile.imwrite("cells.tif", masks)
    assert run("track cells.tif --format=ctc --output=RES --steps=0") == 0
    assert Path("RES/res_track.txt").read_text() == "1 0 11 0\n2 0 11 0\n"
    assert len({tifffile.imread(path)[2:8].max() for path in Path("RES").glob("*.tif")}) == 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("track a.mp4 --render=a.avi", "must end in .mp4"),
        ("track a.mp4 --render=a.mp4 --overwrite", "is an input"),
        ("track a.mp4 --output=a.doc", "must end in one of"),
        ("track a.mp4 --truth=id", "'id'"),
        ("track a.mp4 --format=ctc", "holds none"),
        ("track a.csv --find=dog", "--find is for a video"),
        ("track a.csv --video=a.csv", "is not a video"),
        ("detect a.mp4 --output=a.doc", "must end in one of"),
    ],
)
def test_a_mistake_is_refused_before_any_detecting(command, message, monkeypatch, capsys):
    monkeypatch.delattr(detection, "finder_for")
    clips.write("a.mp4", clips.counting(3))
    Path("a.csv").write_text("frame,x,y\n0,1,2\n1,2,3\n")
    assert run(command) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
