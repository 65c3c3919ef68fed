"""Accuracy of `alignnet train aligner --data` by true ids, beside Hungarian matching.

    python -m benchmarks.sequences [--seeds=3] [CASE ...]

With no CASE it scores on the test split of `slot_videos`, and on the videos of `swarm`. A CASE is a
folder with `input.csv`, a table of detections, and `truth.csv`, each row's `id`.
"""

import argparse
import contextlib
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import tensorflow_datasets as tfds

import tf_alignnet as an
import tfds_builders
from benchmarks import swarm
from tf_alignnet.learning import linking
from tf_alignnet.memory import held_out
from train import cli

# What to train on, and for each test its name, its videos and their true ids.
Task = tuple[Path, dict[str, tuple[an.Videos, np.ndarray]]]


def generated(scratch: Path) -> Iterator[Task]:
    """Each config of `slot_videos`, and `swarm`: 400 videos to learn from and 500 to test on."""
    worlds = {"swarm": (swarm.videos(400, seed=1)[0], *swarm.videos(500, seed=2))}
    for config in tfds_builders.SlotVideos.BUILDER_CONFIGS:
        name = f"slot_videos/{config.name}"
        with contextlib.redirect_stdout(sys.stderr):
            splits = tfds.as_numpy(tfds.load(name, data_dir=scratch, batch_size=-1))
        worlds[name] = splits["train"]["slots"], splits["test"]["slots"], splits["test"]["ids"]
    for name, (train, test, ids) in worlds.items():
        np.save(scratch / "slots.npy", train)
        yield scratch / "slots.npy", {name: (an.read_videos(test), ids)}


def real(case: Path) -> Task:
    """The whole of a table, and apart the frames that the command holds out."""
    whole = an.read_videos(case / "input.csv")
    ids = pd.read_csv(case / "truth.csv")["id"].to_numpy()
    tests = {case.name: whole, f"{case.name}, held out": whole.split()[1]}
    return case / "input.csv", {
        name: (videos, np.where(videos.mask, ids[videos.table_rows], -1))
        for name, videos in tests.items()
    }


def trained(data: Path, seed: int) -> tuple[an.AlignNet, float]:
    """The command's model, and the processor seconds that the command took."""
    with tempfile.TemporaryDirectory() as run, contextlib.redirect_stdout(sys.stderr):
        start = time.process_time()
        if cli.main(
            ["train", "aligner", f"--data={data}", f"--seed={seed}", f"--output_dir={run}"]
        ):
            raise SystemExit(1)
        return an.load(run), time.process_time() - start


def report(task: Task, seeds: int) -> None:
    """Prints the percentage of sightings with the right id, for each test and method."""
    data, tests = task
    models, seconds = zip(*(trained(data, seed) for seed in range(seeds)), strict=True)
    videos = an.read_videos(data).split()[0]
    linker = linking.calibrate(videos, linking.Analysis(videos, np.random.default_rng(0)))
    for name, (videos, truth) in tests.items():
        print(f"\n{name} (at most {max(seconds):.0f} processor seconds a run)")
        capacity = 2 * max(len(np.unique(video)) for video in truth)

        def accuracy(ids: np.ndarray, truth: np.ndarray = truth) -> float:
            return 100 * an.id_accuracy(ids, truth)

        for rule in ("hard", "soft"):
            memories = [an.SequenceMemory(m, capacity=capacity, rule=rule) for m in models]
            figures = [accuracy(memory(videos.slots, videos.mask)[1].ids) for memory in memories]
            print(f"  {held_out.OURS}, {rule} rule:", ", ".join(f"{f:.2f}" for f in figures))
        rivals = held_out.hungarian_scores(linker, videos, videos.mask, capacity, accuracy)
        for method, figure in rivals.items():
            print(f"  {method}: {figure:.2f}", flush=True)


def main() -> None:
    """Runs the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for task in map(real, arguments.cases) if arguments.cases else generated(Path(scratch)):
            report(task, arguments.seeds)


if __name__ == "__main__":
    main()
