"""Whatever is run on a folder, the user's files in it are there afterwards, byte for byte.

The released runs, models and datasets serve as earlier results and as tiny inputs.
"""

import os
import random
import shutil
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

import nsm_keras as nsm
import tf_alignnet as an
from alignnet_io.export import saved_model
from tf_alignnet import tracking
from tf_alignnet.keras2 import keras
from train import run_files, strategy
from train.aligner import comparison, rooms

from . import outputs
from .releases import FIRST

TRIALS = 20
# Names that the product writes too.
CLASHES = [
    *("config.json", "metrics.json", "tracker.json", "results.md", "images", "images/fig15.png"),
    *("pairs.png", "memory.png", "slots.png", "walk.png", "walk.csv", "scene.json"),
    *("model", "model/config.json", "model/weights.index", "weights.index", "weights.npz"),
    *("checkpoints/checkpoint", "checkpoints/ckpt-1.index", "saved_model/1/saved_model.pb", "1"),
]
# Names beside and inside what it writes.
NEIGHBOURS = [
    *("notes.txt", ".hidden", ".partial-mine/a", "model/notes.txt", "question_only/a/b"),
    *("checkpoints/best/ckpt-1.index", "checkpoints/notes", "tensorboard/mine/events"),
    *("saved_model/7/saved_model.pb", "saved_model/1/assets.extra/labels", "saved_memory/a"),
    *("images/cat.png", "models/mine/config.json", "baselines/mine.json", "2/a"),
]
CONTENTS = [b"mine", b"\xff\x00\x89PNG", b'{"format_version": 1, "config": {}, "run": "nsm"}']
# Each training's command, and the released run that it meets.
TRAININGS = {
    name: (run["command"], Path("finished", name))
    for name, run in outputs.read(FIRST / "finished.json").items()
} | {"sequences": ("train aligner --data=slots.npy --rounds=1", Path("finished/aligner"))}
REPRODUCE = "reproduce fig15 --steps=1"
OUT = Path("out")
DOUBLE = tf.function(lambda x: {"y": 2 * x}, input_signature=[tf.TensorSpec([None])])


@pytest.fixture(autouse=True)
def in_a_copy(copy_of):
    copy_of(FIRST)
    rng = np.random.default_rng(0)
    np.save("slots.npy", 10 * rng.random((4, 3)) + rng.normal(0, 0.01, (60, 4, 3)))


@pytest.fixture
def untraced(monkeypatch):
    """Saves the time that tracing takes: training is eager, and exports hold a trivial graph."""

    def export(functions, *arguments, real=saved_model.export):
        return real(dict.fromkeys(functions, DOUBLE), *arguments[:2])

    monkeypatch.setattr(saved_model, "export", export)
    monkeypatch.setattr(comparison, "MEMORY_STEPS", 2)
    monkeypatch.setattr(keras.Model, "run_eagerly", True)


def files(folder=Path()):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_kept(before):
    assert [p for p, data in before.items() if not p.is_file() or p.read_bytes() != data] == []


def plant(names, rng):
    """Puts files of the user's into OUT, wherever their names are free, and returns them."""
    planted = {}
    for path in (OUT / name for name in names):
        if not path.exists() and not any(parent.is_file() for parent in path.parents):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(planted.setdefault(path, rng.choice(CONTENTS)))
    return planted


def folders(earlier):
    """Fills OUT anew for each trial, with some of the user's files and perhaps an earlier result.

    Yields all its files, the user's files, and whether the trial is to overwrite.
    """
    for seed in range(TRIALS):
        rng = random.Random(seed)
        shutil.rmtree(OUT, ignore_errors=True)
        if earlier and seed % 2:
            shutil.copytree(earlier, OUT)
        theirs = plant(rng.sample(CLASHES + NEIGHBOURS, rng.randint(1, 4)), rng)
        yield files(OUT), theirs, seed % 4 > 1


def into_out(command, *flags):
    data_dir = [] if "--data=" in command else ["--data_dir=data"]
    return outputs.alignnet(*command.split(), f"--output_dir={OUT}", *data_dir, *flags)


@pytest.mark.parametrize("name", TRAININGS)
def test_a_training_that_is_refused_or_fails_changes_no_file(name, monkeypatch):
    monkeypatch.setattr(strategy, "start", mock.Mock(side_effect=ValueError("Bad input.")))
    command, earlier = TRAININGS[name]
    for everything, _, overwrite in folders(earlier):
        status, _, errors = into_out(command, f"--overwrite={overwrite}")
        assert (status, errors.count("\n")) == (1, 1)
        assert_kept(everything)
    assert 0 < strategy.start.call_count < TRIALS


@pytest.mark.parametrize("name", ["aligner", "sequences", "episodic_qa", "nsm"])
def test_a_training_replaces_a_released_run_and_nothing_else(name, untraced):
    command, earlier = TRAININGS[name]
    shutil.copytree(earlier, OUT)
    Path("vectors.txt").write_text("the" + " 0.5" * 8)  # Any sample of questions has this word.
    old, theirs = files(OUT), plant(NEIGHBOURS, random.Random(0))
    status, printed, errors = into_out(command, "--overwrite", "--steps=1")
    assert status == 0, errors
    assert ".replacement" not in printed
    assert_kept(theirs)
    # Nothing of the old run is left, and the next one will know every file of this one.
    new = files(OUT).items() - theirs.items()
    assert {path for path, _ in new} <= {OUT / name for name in run_files.owned(OUT)}
    assert not [path for path in old if "ckpt-6" in path.name and path.exists()]
    assert run_files.read_config(OUT)["settings"]["steps"] == 1


def test_reproduce_keeps_other_files_and_replaces_its_page_only_when_told(monkeypatch, untraced):
    with monkeypatch.context() as patch:
        patch.setattr(rooms, "load", mock.Mock(side_effect=KeyboardInterrupt))
        for everything, _, _ in folders(None):
            clashes = {OUT / "results.md", OUT / "images", OUT / "images/fig15.png"} & {*everything}
            assert into_out(REPRODUCE)[0] == (1 if clashes else 130)
            assert_kept(everything)

    shutil.rmtree(OUT)
    theirs = plant([*NEIGHBOURS, "results.md"], random.Random(0))
    assert into_out(REPRODUCE, "--overwrite")[0] == 0
    assert (OUT / "results.md").read_bytes() != theirs.pop(OUT / "results.md")
    assert_kept(theirs)


TRACK = "track trackers/boxes/detections.csv --model=trackers/boxes/tracker"
ASK = "ask --model=finished/nsm --scene=scene.json what?"
EVALUATE = (
    "evaluate nsm --model=finished/nsm --scenes=gqa.zip/train_sceneGraphs.json "
    "--questions=sources/gqa/train_balanced_questions.json"
)


@pytest.mark.parametrize(
    ("command", "flags", "inputs"),
    [
        (TRACK, {"output": ".csv", "picture": ".png"}, ["trackers/boxes/[dt]*"]),
        (ASK, {"picture": ".png"}, ["finished/nsm", "scene.json"]),
        (
            EVALUATE,
            {"output": ".json", "predictions": ".json"},
            ["finished/nsm", "gqa.zip", "sources/gqa/*questions.json"],
        ),
    ],
    ids=["track", "ask", "evaluate"],
)
def test_a_named_file_is_replaced_only_when_told_and_an_input_never(command, flags, inputs):
    with zipfile.ZipFile("gqa.zip", "w") as archive:
        archive.write("sources/gqa/train_sceneGraphs.json", "train_sceneGraphs.json")
    given = [path for pattern in inputs for path in Path().glob(pattern)]
    read = [file for path in given for file in (files(path) if path.is_dir() else [path])]
    named = plant([flag + suffix for flag, suffix in flags.items()], random.Random(0))
    plant(NEIGHBOURS, random.Random(0))
    before = files()

    for (flag, suffix), mine in zip(flags.items(), named, strict=True):
        status, _, errors = outputs.alignnet(*command.split(), f"--{flag}={mine}")
        assert (status, "--overwrite" in errors) == (1, True)
        for number, path in enumerate(read):
            link = Path(f"{flag}{number}{suffix}")
            link.symlink_to(path)
            for target in (path, link):
                words = [*command.split(), f"--{flag}={target}", "--overwrite"]
                assert outputs.alignnet(*words)[0] == 1, target
    assert_kept(before)

    words = [f"--{flag}={path}" for flag, path in zip(flags, named, strict=True)]
    status, _, errors = outputs.alignnet(*command.split(), *words, "--overwrite")
    assert status == 0, errors
    assert {path for path, data in before.items() if path.read_bytes() != data} == set(named)


@pytest.mark.parametrize(
    ("earlier", "load", "save"),
    [
        ("models/compact_counted", an.load, an.save),
        ("models/nsm_question_only", nsm.load, nsm.save),
        ("trackers/boxes/tracker", tracking.Tracker.load, tracking.Tracker.save),
    ],
    ids=["aligner", "nsm", "tracker"],
)
def test_save_replaces_a_model_only_if_its_folder_holds_nothing_else(earlier, load, save):
    model = load(earlier)
    for everything, theirs, overwrite in folders(earlier):
        if theirs and not all(path.name.startswith("weights") for path in theirs):
            with pytest.raises(FileExistsError, match="Choose another"):
                save(model, OUT, overwrite=overwrite)
            assert files(OUT) == everything
    save(model, earlier, overwrite=True)


def test_a_state_a_table_and_an_export_go_beside_the_users_files():
    tracker = tracking.Tracker.load("trackers/boxes/tracker")
    tracker.load_state("trackers/boxes/state.npz")
    source = tracking.TableFile.read("trackers/boxes/detections.csv")
    tracks = source.table.assign(track_id=0, track_confidence=1.0)
    theirs = plant([*CLASHES, *NEIGHBOURS], random.Random(0))
    for path in theirs:
        with pytest.raises(FileExistsError):
            tracker.save_state(path)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        source.write(tracks, OUT / "walk.csv")
    for _ in range(2):
        tracker.save_state("trackers/boxes/state.npz", overwrite=True)
        source.write(tracks, OUT / "tracks.csv", overwrite=True)

    samples = {saved_model.DEFAULT: {"x": tf.ones(1).numpy()}}
    assert saved_model.export({saved_model.DEFAULT: DOUBLE}, samples, OUT) == OUT / "3"
    assert_kept(theirs)
    assert [name for name in os.listdir(OUT) if name.startswith(".partial")] == [".partial-mine"]
