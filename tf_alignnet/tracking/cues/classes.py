"""The cue of a class: links between two classes lose by as much as labels are steady."""

import numpy as np
import tensorflow as tf
from scipy.sparse import csr_array

from alignnet_io.detections import Columns
from alignnet_io.detections.columns import categories
from tf_alignnet.learning.tracklets import other_rows, sightings_around
from tf_alignnet.tracking.cues.cue import Cue, Evidence, Sample
from tf_alignnet.tracking.maths.backends import Array, backend

# No class is taken to flicker more rarely than this.
_LEAST_FLICKER = 1e-6


class Classes(Cue):
    """A row's descriptor is its class, one-hot.

    Attributes:
        codes: [classes]: each class's number in the inputs.
        shares: [classes]: its share of the rows.
        flicker: The chance that a row's class says nothing of its object's.
    """

    def __init__(self, columns: Columns, width: int):
        super().__init__(columns, width)
        self.codes = self.measured("codes", width, dtype=tf.float64)
        self.shares, self.flicker = self.measured("shares", width), self.measured("flicker")

    @staticmethod
    def reads(columns: Columns) -> tuple[str, ...]:
        return () if columns.category is None else (columns.category,)

    @staticmethod
    def measure(values: np.ndarray, sample: Sample) -> Evidence | None:
        labels = values[:, 0]
        codes, counts = np.unique(labels[np.isfinite(labels)], return_counts=True)
        # A still object's place says which it is, and a wrong label could only mislead.
        if len(codes) < 2 or sample.still:
            return None
        kept, shares = np.argsort(-counts, kind="stable")[: categories.MOST], counts / counts.sum()
        changes = label_changes(labels, sample.recording.ranks, sample.tracklets)
        # A label changes if it flickers at either end of a link, unless the two draws agree.
        either = changes.sum() / max(len(changes), 1) / (1 - shares @ shares)
        flicker = np.clip(1 - np.sqrt(max(1 - either, 0)), _LEAST_FLICKER, 1)
        return Evidence(
            len(kept), {"codes": codes[kept], "shares": shares[kept], "flicker": flicker}
        )

    def encode(self, values: Array) -> Array:
        xp = backend(values)
        return xp.cast(xp.abs(values - self.codes) <= 0, np.float32)

    def weigh(self, gains: Array, remembered: Array, found: Array) -> Array:
        """Adds log(P(class | the object's earlier labels) / P(class)), or zero if it is unknown."""
        xp, trust = backend(gains), 1 - self.flicker
        usual = xp.sum(found * self.shares, -1) + 1e-12
        doubt = xp.maximum(1 - trust * xp.sum(remembered, -1), self.flicker)
        ratio = trust * xp.sum(remembered * found, -1) / usual + doubt
        return gains + xp.log(ratio) * xp.sum(found, -1)


def label_changes(labels: np.ndarray, ranks: np.ndarray, tracklets: np.ndarray) -> np.ndarray:
    """bool [links between labelled rows]: whether the object's label changes there.

    A wrong link between two classes is no such change. It is told by the old label never coming
    back, while the frame does not trade a row of the old class for one of the new.
    """
    kinds = np.unique(labels, return_inverse=True)[1]
    later = other_rows(np.arange(len(labels)), tracklets, 1)
    rows = np.flatnonzero((later >= 0) & np.isfinite(labels + labels[later]))
    if not len(later := later[rows]):
        return np.zeros(0, bool)
    alike = np.unique(np.c_[tracklets, kinds], axis=0, return_inverse=True)[1]
    before, after = sightings_around(alike)
    census = csr_array((np.ones(len(kinds)), (ranks, kinds)))

    def growth(kind: np.ndarray) -> np.ndarray:
        return census[ranks[later], kind] - census[ranks[rows], kind]

    is_traded = (growth(kinds[rows]) < 0) & (growth(kinds[later]) > 0)
    return (kinds[rows] != kinds[later]) & (is_traded | (after[rows] > 0) | (before[later] > 0))
