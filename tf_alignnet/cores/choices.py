"""The cores that have a name."""

import functools
from typing import Any

from tf_alignnet.cores.compact import CompactGraphNetwork
from tf_alignnet.cores.pairwise import PairwiseGraphNetwork
from tf_alignnet.cores.recurrent import RecurrentGraphNetwork
from tf_alignnet.cores.transformer import Transformer
from tf_alignnet.keras2 import keras
from tf_alignnet.slots import require_choice

CORES: dict[str, Any] = {
    "pairwise": PairwiseGraphNetwork,
    "compact": CompactGraphNetwork,
    "recurrent": RecurrentGraphNetwork,
    "small_recurrent": functools.partial(RecurrentGraphNetwork, edge_sizes=(32, 32)),
    "transformer": Transformer,
}


def make(core: str | keras.layers.Layer, rounds: int | None, *, places: bool) -> keras.layers.Layer:
    """The layer itself, or a new one of that name. With `places`, it must place new objects."""
    if isinstance(core, keras.layers.Layer):
        if rounds is not None:
            raise ValueError(
                "rounds applies to a core given by name. Pass it to the layer instead."
            )
        return core
    require_choice("core", core, CORES)
    if core == "pairwise" and places:
        raise ValueError("The pairwise core cannot learn placement. Choose another, or counted.")
    options: dict[str, Any] = {} if rounds is None else {"rounds": rounds}
    if core == "compact" and not places:
        # Matching alone needs no sums over the example, one round fewer, and half the width.
        options = {"rounds": 2, "edge_width": 8, "node_width": 16, "context": False} | options
    return CORES[core](**options)
