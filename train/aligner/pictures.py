"""Pictures of a trained aligner at work on the first test examples, which are not picked."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import tf_alignnet as an
from alignnet_io.files import outputs
from tf_alignnet import plots
from tf_alignnet.learning.corruption import Noise

from . import comparison
from .rooms import Sets

_PAIRS = 5
_VISIBLE = 3


def save(figure: Figure, path: Path, *, overwrite: bool = False) -> None:
    """Writes a PNG file, whole or not at all."""
    with outputs.file(path, overwrite=overwrite) as partial:
        figure.savefig(partial, dpi=110)


def pairs(model: an.AlignNet, sets: Sets, corruption: an.Corruption) -> Figure:
    """Like the paper's Fig. 11."""
    inputs, targets = next(iter(sets.test_pairs(corruption).unbatch().batch(_PAIRS)))
    lists = {key: inputs[key].numpy() for key in ("before", "before_mask", "after", "after_mask")}
    indices = np.argmax(model(inputs), axis=1)
    return plots.plot_pairs(**lists, indices=indices, targets=targets.numpy())


def memory(model: an.AlignNet, sets: Sets, noise: Noise) -> Figure:
    """Like the paper's Fig. 15."""
    seen, true_ids = (array[:1] for array in comparison.test_sequences(sets, _VISIBLE, noise))
    _, written = an.SequenceMemory(model, capacity=seen.shape[2], rule="hard")(seen, true_ids >= 0)
    return plots.plot_memory(seen[0], true_ids[0] >= 0, written.ids.numpy()[0])
