"""What a model or a tracker is on the disk, whatever library made it."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

FORMAT_VERSION = 2
WEIGHTS = "weights.npz"

Arrays = dict[str, np.ndarray]


class Stored(NamedTuple):
    """A header of JSON values, and weights by name."""

    header: dict[str, Any]
    weights: Arrays


def read_arrays(path: Path) -> Arrays:
    """Every array of an `.npz` file. One that holds a pickle is refused."""
    with path.open("rb") as file:
        return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
