"""The cues that tell objects apart by their own columns, as one.

To add one, write a `Cue` in this folder and name it in `CUES`. Fitting then measures it, the
step and hindsight weigh its log-ratio, and it is stored, served and reported.
"""

import itertools
from collections.abc import Mapping

import numpy as np

from alignnet_io.detections import Columns
from tf_alignnet.tracking.cues.appearance import Embedding
from tf_alignnet.tracking.cues.classes import Classes
from tf_alignnet.tracking.cues.cue import Cue, Evidence, Sample
from tf_alignnet.tracking.maths.backends import Array, backend

# A state holds their descriptors in this order, so a new one goes last.
CUES: dict[str, type[Cue]] = {"embedding": Embedding, "classes": Classes}

# The least share of a new descriptor in a slot's mean.
LEAST_SHARE = 0.05


def measure(sample: Sample) -> dict[str, Evidence]:
    """What each cue is worth, of those that the table has and that are worth something."""
    columns, inputs = sample.columns, sample.recording.inputs
    found = {
        name: kind.measure(inputs[:, columns.places(kind.reads(columns))], sample)
        for name, kind in CUES.items()
        if kind.reads(columns)
    }
    return {name: evidence for name, evidence in found.items() if evidence is not None}


class Cues:
    """The cues that have `weights`, with their descriptors side by side."""

    def __init__(self, columns: Columns, weights: Mapping[str, Mapping[str, Array]]):
        self.members = {n: kind(columns, weights[n]) for n, kind in CUES.items() if weights.get(n)}
        stops = np.cumsum([0, *(cue.width for cue in self.members.values())]).tolist()
        slices = itertools.starmap(slice, itertools.pairwise(stops))
        self.width, self._parts = stops[-1], list(zip(self.members.values(), slices, strict=True))

    def encode(self, inputs: Array) -> Array:
        """float32 [rows, width], from float64 [rows, inputs]."""
        xp = backend(inputs)
        parts = [cue.encode(xp.columns(inputs, cue.places)) for cue in self.members.values()]
        return xp.concat(parts) if parts else xp.cast(inputs[:, :0], np.float32)

    def with_lookalikes(self, candidates: Array, remembered: Array, found: Array) -> Array:
        """`candidates` [slots, k], and for each cue the detection most like the slot.

        If that detection, i, is among the slot's already, it is given as -1 - i.
        """
        xp = backend(candidates)
        for cue, part in self._parts:
            if (likeness := cue.likeness(remembered[:, part], found[:, part])) is not None:
                best = xp.argmax(likeness)
                is_new = xp.min(xp.abs(candidates - best), -1, True) > 0
                candidates = xp.concat([candidates, xp.where(is_new, best, -1 - best)])
        return candidates

    def log_ratio(self, remembered: Array, found: Array) -> Array:
        """[links, 1]: the sum of each `Cue.log_ratio`."""
        ratios = (cue.log_ratio(remembered[:, i], found[:, i])[:, None] for cue, i in self._parts)
        return sum(ratios, backend(found).sum(found[:, :0], -1, True))


def running_mean(means: Array, taken: Array, counts: Array) -> Array:
    """The slots' `means` once they have `taken` descriptors, and so been seen `counts` times."""
    return means + (taken - means) * backend(means).maximum(1 / counts, LEAST_SHARE)
