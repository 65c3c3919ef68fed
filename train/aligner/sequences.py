"""`alignnet train aligner --data`: learns from a user's sequences, exports, tests and draws."""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

import tf_alignnet as an
from alignnet_io.detections.columns import cells
from alignnet_io.files import text
from alignnet_io.slots import Videos
from tf_alignnet import plots
from tf_alignnet.keras2 import keras
from tf_alignnet.learning.self_supervision import SelfSupervision
from tf_alignnet.memory import held_out
from tf_alignnet.presets import SEQUENCE_PRESET

from .. import fit, tables
from .. import strategy as strategies
from ..run_folder import RunFolder
from . import pictures

_PICTURE_FRAMES = 30


def run(
    videos: Videos,
    folder: RunFolder,
    *,
    steps: int | None,
    batch_size: int | None,
    rounds: int | None,
    seed: int,
    strategy: str,
) -> None:
    """Fills the run folder and prints the results."""
    steps, batch_size = steps or SEQUENCE_PRESET.steps, batch_size or SEQUENCE_PRESET.batch_size
    chosen = strategies.choose(strategy, batch_size)
    print(_description(videos), file=sys.stderr)
    learned_from, kept_back = videos.split()
    with warnings.catch_warnings(record=True, action="always") as doubts:
        labels = SelfSupervision.of(learned_from, seed=seed)
    for line in _left_out(videos, learned_from, kept_back, labels):
        print(line, file=sys.stderr)
    if labels.empty is not None:
        kept_back = labels.empty.marked_in(kept_back)

    keras.utils.set_random_seed(seed)
    with chosen.scope():
        model = an.AlignNet(**SEQUENCE_PRESET.model, **labels.model_arguments(), rounds=rounds)
        model.compile(SEQUENCE_PRESET.optimizer(steps))
    folder.record(model=model.get_config(), steps=steps, batch_size=batch_size)
    fit.fit(
        model,
        lambda start: labels.batches(batch_size, start),
        steps=steps,
        checkpoints=folder.checkpoints,
        tensorboard=folder.tensorboard,
    )
    an.save(model, folder.model, overwrite=True)
    an.export(model, folder.saved_model)
    an.export(an.ObjectMemory(model, capacity=videos.mask.shape[2]), folder.saved_memory)

    print("Testing.", file=sys.stderr)
    scores = held_out.score(model, labels.linker, kept_back, seed)
    _draw(model, kept_back if kept_back.mask.any() else labels.videos, folder)
    results: dict[str, Any] = {"accuracy": scores.accuracies.get(held_out.OURS)}
    folder.finish(results | scores._asdict() | {"continuity": labels.continuity})

    print(_report(scores))
    for doubt in doubts:
        if doubt.category is an.WeakSequencesWarning:
            print(f"\nWarning: {doubt.message}", file=sys.stderr)
    print(f"\nRun folder: {folder.path}\nPicture: {folder.path / 'slots.png'}")
    print(f"SavedModel: {folder.saved_model / '1'}")


def _description(videos: Videos) -> str:
    count, time, slots, features = videos.slots.shape
    names = videos.names or tuple(f"feature {i}" for i in range(features))
    lines = [
        f"{count:,} video{'s' * (count > 1)} of {time:,} frames, with up to {slots} slots of "
        f"{features:,} features."
    ]
    if videos.names:
        lines.append(f"A slot holds the columns {cells.listed(names)}, in this order.")
    if unused := [name for name, whole in zip(names, videos.complete, strict=True) if not whole]:
        lines.append(f"These have gaps, and are not used: {cells.listed(unused)}.")
    return "\n".join(map(text.printable, [*lines, *videos.notes]))


def _left_out(
    videos: Videos, learned_from: Videos, kept_back: Videos, labels: SelfSupervision
) -> Iterator[str]:
    """A sentence for each reason that some slots teach nothing."""
    total, used = videos.mask.sum(), learned_from.mask.sum()
    if unseen := total - used - kept_back.mask.sum():
        yield f"The first {used:,} slots are enough to learn from; {unseen:,} are not looked at."
    if empty := used - labels.videos.mask.sum():
        yield (
            f"{empty:,} of the {used:,} slots that it learns from hold one vector, often several "
            "times in a frame. It is taken to mean an empty slot, and gets the id -1."
        )


def _report(scores: held_out.HeldOutScores) -> str:
    if not scores.sightings:
        return "\nThe held-out frames have no certain links to score by. Pass more frames."
    rows = [[name, tables.percent(share)] for name, share in scores.accuracies.items()]
    return (
        f"\n{scores.sightings:,} sightings of held-out frames, with each object hidden a quarter "
        f"of the time\n\n{tables.markdown(['method', 'right ids %'], rows)}\n\n"
        "There are no true ids, so the certain links under the learned projection stand in.\n"
        f"They cover {scores.coverage:.0%} of the sightings, and leave out the hardest moments, so "
        "the true figures\nare likely to be lower. Each Hungarian row has the gate that is best on "
        "these very frames."
    )


def _draw(model: an.AlignNet, videos: Videos, folder: RunFolder) -> None:
    """Draws the start of the first video that has a sighting, which is not picked."""
    video, start, _ = np.argwhere(videos.mask)[0]
    clip = videos.part(slice(video, video + 1), slice(start, start + _PICTURE_FRAMES))
    memory = an.SequenceMemory(model, capacity=2 * clip.mask.shape[2], rule="hard")
    ids = memory(clip.slots, clip.mask)[1].ids.numpy()
    points = clip.padded(model.encoder.project(clip.sightings).numpy(), 0.0)
    pictures.save(plots.plot_slots(points[0], clip.mask[0], ids[0]), folder.path / "slots.png")
