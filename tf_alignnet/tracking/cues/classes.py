"""The cue of a class: links between two classes lose by as much as labels are steady."""

import numpy as np
from scipy.sparse import csr_array

from alignnet_io.detections import Columns
from alignnet_io.detections.columns import categories
from tf_alignnet.learning.tracklets import other_rows, sightings_around
from tf_alignnet.tracking.cues.cue import Cue, Evidence, Sample
from tf_alignnet.tracking.maths.backends import Array, backend, single
from tf_alignnet.tracking.maths.densities import TINY


class Classes(Cue):
    """A row's descriptor is its class, one-hot.

    Weights:
        codes: float64 [classes]: each class's number in the inputs.
        shares: [classes]: its share of the rows.
        flicker: The chance that a row's class says nothing of its object's.
    """

    @property
    def width(self) -> int:
        return self.weights["codes"].shape[0]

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
        flicker = np.clip(1 - np.sqrt(max(1 - either, 0)), TINY, 1)
        rates = {"shares": single(shares[kept]), "flicker": np.array(flicker, np.float32)}
        return Evidence({"codes": codes[kept], **rates})

    def encode(self, values: Array) -> Array:
        xp = backend(values)
        return xp.cast(xp.abs(values - self.weights["codes"]) <= 0, np.float32)

    def log_ratio(self, remembered: Array, found: Array) -> Array:
        """log(P(class | the object's earlier labels) / P(class)), or zero if it is unknown."""
        xp, flicker = backend(found), self.weights["flicker"]
        usual = xp.sum(found * self.weights["shares"], -1) + 1e-12
        doubt = xp.maximum(1 - (1 - flicker) * xp.sum(remembered, -1), flicker)
        ratio = (1 - flicker) * xp.sum(remembered * found, -1) / usual + doubt
        return xp.log(ratio) * xp.sum(found, -1)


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
