"""The prior that ships with the package: what was learned from simulated scenes."""

import functools
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from alignnet_io.files.stored import read_arrays
from tf_alignnet.tracking.cues import motion
from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.step.form import named
from tf_alignnet.tracking.step.network import Network

PATH = Path(__file__).with_name("prior.npz")


class Prior:
    """Weights that suit any table.

    Attributes:
        arrays: Those of the step's `aligner/`, and `forecast/heads`
            [BASIS, terms, 4]: for a position, a size, another feature, and one without a position.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays, self.network = dict(arrays), Network(named(arrays, "aligner"))

    def weights(self, layout: Layout, still: bool) -> dict[str, np.ndarray]:
        """The aligner and the forecast of a `Step`, before any tuning."""
        head = self.arrays["forecast/heads"][..., kinds_of(layout)]
        if still:  # An object is at its mean, as surely after a long absence as after none.
            head = np.zeros_like(head)
            head[0, motion.MEAN_TERMS.index("to the mean")] = 1
        aligner = {name: x for name, x in self.arrays.items() if name.startswith("aligner/")}
        return aligner | {"forecast/head": head}


def kinds_of(layout: Layout) -> np.ndarray:
    """int [features]: which of the `forecast/heads` each feature starts from."""
    return layout.per_feature(0, 1, 2 if layout.position else 3).astype(int)


@functools.cache
def shipped() -> Prior:
    """What `python -m tf_alignnet.tracking.prior` trained."""
    return Prior(read_arrays(PATH))
