"""The two systems joined: `train nsm --dataset=room_qa` and `ask --observations`."""

import json
import re
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import nsm_keras as nsm
import tf_alignnet as an
from alignnet_io.detections import Detections, Tracks
from tfds_builders import RoomQa
from train import cli
from train.track import observations


def train(folder, dataset):
    flags = [f"--output_dir={folder}/run", f"--data_dir={folder}/data", "--steps=2"]
    flags += [f"--dataset={dataset}", "--reasoning_steps=1", "--nobaseline", "--train_size=120"]
    with pytest.MonkeyPatch.context() as patch, mock.patch("nsm_keras.export"):  # Tested apart.
        for config in RoomQa.BUILDER_CONFIGS:
            patch.setattr(config, "sizes", (240, 4, 28))
        assert cli.main(["train", "nsm", *flags]) == 0
    return folder / "run"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("room_qa"), "room_qa")


def test_the_headline_is_the_joined_systems_and_the_baselines_stand_beside_it(run):
    metrics = json.loads((run / "metrics.json").read_text())
    rows = metrics["by_input"]
    assert list(rows) == [
        *("memory", "distance merge", "true ids", "true room", "last view only", "every sighting")
    ]
    assert {row["questions"] for row in rows.values()} == {14}
    assert metrics["accuracy"] == rows["memory"]["all"]
    assert (metrics["walks"], metrics["faultless_walks"]) == (2, 1)
    assert metrics["merge"]["faultless_walks"] == 1
    assert metrics["out_of_view"] > 0.4


@pytest.mark.slow
def test_a_run_on_moving_walks_keeps_a_memory_that_ask_uses_where_it_suits(tmp_path, capsys):
    run = train(tmp_path, "room_qa/moving")
    table = pd.read_csv(run / "walk.csv").iloc[:40]
    table.iloc[::-1].rename(columns=str.upper).to_csv(tmp_path / "like.csv", index=False)
    table.iloc[:5].assign(x=table["x"] + 5).to_csv(tmp_path / "unlike.csv", index=False)
    tracked = Tracks.of(table.assign(track_id=0))
    for name, by_memory in (("like", True), ("unlike", False)):
        capsys.readouterr()
        flags = [f"--model={run}", f"--observations={tmp_path}/{name}.csv"]
        with mock.patch.object(observations, "track", return_value=tracked) as track:
            assert cli.main(["ask", *flags, "Is there a cube?"]) == 0
        assert track.called != by_memory
        assert ("the tracker gives the ids" in capsys.readouterr().err) != by_memory


def test_a_tracked_table_keeps_its_ids(run, tmp_path, capsys):
    walk, question = run / "walk.csv", "What color is the object left of the cone?"
    assert cli.main(["track", str(walk), f"--output={tmp_path}/tracks.csv"]) == 0
    tracks = pd.read_csv(tmp_path / "tracks.csv").eval("track_id = 50 + track_id")
    tracks.to_csv(walk := tmp_path / "tracks.csv", index=False)
    shapes = tracks.groupby("track_id")["class"].agg(lambda labels: labels.mode()[0])

    capsys.readouterr()
    flags = [f"--model={run}", f"--observations={walk}", f"--picture={tmp_path}/walk.png"]
    assert cli.main(["ask", *flags, question]) == 0
    named = re.findall(r"(\w+) #(\d+)", capsys.readouterr().out)
    assert named
    assert [(shapes[int(number)], number) for _, number in named] == named
    assert (tmp_path / "walk.png").read_bytes().startswith(b"\x89PNG")


def test_the_scene_holds_what_is_out_of_view_whatever_the_order_of_the_rows(run):
    table = pd.read_csv(run / "walk.csv")
    table = table.sort_values("frame", ascending=False, kind="stable").rename(columns=str.upper)
    sightings = nsm.Sightings.of(observations.tracked(Detections.find(table), an.Tracker()))
    in_view = np.sum(sightings.frames == sightings.frames.max())
    assert len(sightings.scene().objects) == len(set(sightings.ids)) > in_view
    assert np.all(np.diff(sightings.frames) >= 0)


def test_a_table_without_frames_is_named(run, tmp_path, capsys):
    pd.read_csv(run / "walk.csv").drop(columns="frame").to_csv(tmp_path / "a.csv", index=False)
    assert cli.main(["ask", f"--model={run}", f"--observations={tmp_path}/a.csv", "What?"]) == 1
    assert "a.csv: No column holds the frame" in capsys.readouterr().err
