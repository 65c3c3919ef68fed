"""Stores what the code on the import path writes and gives: `python -m tests.released.make 0.2.0`.

Run it once for a release, at that release's commit, after changing the lists below to what that
release stores and no earlier one did. The folder that it writes is never changed afterwards. It
downloads the vision models, to store the graph of the example photo.
"""

import contextlib
import itertools
import json
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pandas as pd
import tf_keras as keras

import nsm_keras as nsm
import tf_alignnet as an
from train import cli, fit
from train.checkpoints import Checkpoints
from train.room_qa import walks

from . import interface, outputs, samples

ROOT = Path(__file__).resolve().parents[2]
# The packages whose `__all__` the docs draw on.
PACKAGES = (
    *("alignnet_io.scenes", "alignnet_io.tables", "nsm_keras"),
    *("tf_alignnet", "tf_alignnet.forecasting", "tf_alignnet.tracking"),
)
# Names that are in no package's `__all__`, but that the docs use.
DOCUMENTED = {
    "alignnet_io.export.checks": "PROBABILITY Input bounded",
    "alignnet_io.export.signatures": "export",
    "nsm_keras.plots": "draw_walk",
    "tf_alignnet.baselines": "GatedHungarian LikelihoodMatcher cosine_logits mse_logits",
    "tfds_builders": "ClevrGraphs EpisodicSortOfClevr Gqa GqaStyle Room RoomQa SlotVideos Vqa",
}
# A dataset, the examples kept of each split, and its builder's arguments.
DATASETS = {
    "slot_videos_plain": ("slot_videos/plain:1.0.0", 1, {}),
    "slot_videos_noisy": ("slot_videos/noisy:1.0.0", 1, {}),
    "room_qa_still": ("room_qa/still:1.0.0", 2, {}),
    "room_qa_moving": ("room_qa/moving:1.0.0", 2, {}),
    "gqa_style_everyday": ("gqa_style/everyday:2.0.0", 3, {}),
    "gqa_style_detected": ("gqa_style/detected:2.0.0", 3, {}),
    "vqa": ("vqa:1.0.0", 2, {"source_dir": "sources/vqa"}),
}
# Each is stored as it was stopped after STOP_STEP, and as it then finished.
RUNS = {"aligner_sequences": "train aligner --data=slots.npy --steps=6 --batch_size=8"}
STOP_STEP = 3
MOVING_RUN = (
    "train nsm --word_vectors=vectors.txt --reasoning_steps=2 --batch_size=8 --machine=sets "
    "--program_supervision --steps=6 --dataset=room_qa/moving --nobaseline"
)


def write(path, value, indent=None):
    Path(path).write_text(json.dumps(value, indent=indent) + "\n", encoding="utf-8")


def store_interface():
    names = [f"{module}:{name}" for module, text in DOCUMENTED.items() for name in text.split()]
    for package in PACKAGES:
        names += interface.exported_names(package)
    write("names.json", interface.shown(interface.describe_names(sorted(names)), ROOT), 1)
    write("flags.json", {command: interface.describe_flags(command) for command in cli.COMMANDS}, 1)


def store_models():
    scene = nsm.Scene.from_dict(samples.SCENE)
    examples = [nsm.Example(scene, *asked) for asked in samples.QUESTIONS.items()]
    tuned = nsm.pretrained().adapted(examples)
    tuned.compile(keras.optimizers.Adam(5e-3))
    tuned.fit(nsm.TreeBatches(examples).shuffled(3), steps_per_epoch=10, verbose=0)
    nsm.save(tuned, "models/nsm_tree_tuned")
    aligner = an.AlignNet.from_sequences("slots.npy", steps=30)
    an.save(aligner, "models/aligner_sequences")
    aligner.save("models/aligner_sequences.keras")
    names = sorted(path.name for path in Path("models").iterdir())
    write("models.json", {name: outputs.of_model(outputs.load(f"models/{name}")) for name in names})


def store_photo_graphs():
    photo = ROOT / "train" / "examples" / "coffee.jpg"
    assert outputs.alignnet("detect", str(photo), "--output=graphs.json")[0] == 0
    expected = outputs.of_graphs("graphs.json", samples.PHOTO_QUESTIONS)
    write("photo_graphs.json", {"graphs.json": expected})


def store_trackers():
    expected = {}
    for name, (table, options) in samples.detections().items():
        folder = Path("trackers", name)
        folder.mkdir(parents=True)
        table.to_csv(folder / "detections.csv", index=False)
        tracker = an.Tracker(steps=40, **options).fit(table)
        tracker.save(folder / "tracker")
        for _, rows in table[table["frame"] < outputs.STATE_FRAME].groupby("frame"):
            tracker.update(rows)
        tracker.save_state(folder / "state.npz")
        expected[name] = outputs.of_tracker(folder)
    write("trackers.json", expected)


def store_datasets():
    stored = {}
    for key, (name, limit, arguments) in DATASETS.items():
        builder = outputs.generate(name, "data", limit, **arguments)
        folder = Path(builder.data_dir).resolve().relative_to(Path.cwd()).as_posix()
        stored[key] = {"name": name, "limit": limit, "arguments": arguments, "folder": folder}
    write("datasets.json", stored, 1)


def train(command, folder, data_dir="data"):
    status, _, errors = outputs.alignnet(
        *command.split(), f"--output_dir={folder}", f"--data_dir={data_dir}"
    )
    print(folder, status, errors.splitlines()[-1])
    return status


@contextlib.contextmanager
def interrupted():
    """Makes a training save at every step, and stop as at Ctrl-C once it has saved STOP_STEP."""
    save, count = Checkpoints.save, itertools.count(1)

    def save_and_stop(*args, **kwargs):
        save(*args, **kwargs)
        if next(count) == STOP_STEP:
            raise KeyboardInterrupt

    with (
        mock.patch.object(fit, "_SAVE_EVERY_SECONDS", 0.0),
        mock.patch.object(Checkpoints, "save", save_and_stop),
    ):
        yield


def store_runs():
    finished, stopped = {}, {}
    for name, command in RUNS.items():
        with interrupted():
            assert train(command, f"interrupted/{name}") == 130
        shutil.copytree(f"interrupted/{name}", f"finished/{name}")
        assert train(command, f"finished/{name}") == 0
        result = outputs.of_model(outputs.load(f"finished/{name}"))
        finished[name] = {"command": command, "outputs": result}
        stopped[name] = finished[name] | {"step": STOP_STEP}
    with tempfile.TemporaryDirectory() as data_dir:
        outputs.generate("room_qa/moving", data_dir, 240)
        assert train(MOVING_RUN, "finished/nsm_moving", data_dir) == 0
    result = outputs.of_model(outputs.load("finished/nsm_moving"))
    finished["nsm_moving"] = {"command": MOVING_RUN, "outputs": result}
    write("finished.json", finished)
    write("interrupted.json", stopped)
    recording = outputs.plain(walks.recording(pd.read_csv("finished/nsm_moving/walk.csv")[:150]))
    ids = outputs.of_forecasts("finished/nsm_moving", recording)
    write("forecasts.json", {"finished/nsm_moving": {"recording": recording, "ids": ids}})

    asked = []
    for flags in (
        ["--model=models/nsm_tree_tuned", "--scene=scene.json"],
        ["--model=finished/nsm_moving", "--observations=finished/nsm_moving/walk.csv"],
    ):
        words = ["ask", *flags, "What color is the shiny cup?"]
        status, printed, errors = outputs.alignnet(*words)
        assert status == 0, errors
        asked.append({"words": words, "printed": printed})
    write("asked.json", asked, 1)


def main(release):
    folder = Path(__file__).resolve().parent / release
    folder.mkdir()
    keras.utils.set_random_seed(0)
    with contextlib.chdir(folder):
        samples.write_files()
        store_interface()
        store_datasets()
        store_models()
        store_photo_graphs()
        store_trackers()
        store_runs()
    # TensorBoard names its files after the machine.
    for number, log in enumerate(sorted(folder.rglob("events.out.tfevents.*"))):
        log.rename(log.with_name(f"events.out.tfevents.{number}.host.v2"))


if __name__ == "__main__":
    main(*sys.argv[1:])
