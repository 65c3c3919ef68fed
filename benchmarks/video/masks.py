"""Draws a table of cells as label masks, tracks them, and has py-ctcmetrics check the result.

pip install py-ctcmetrics
python -m benchmarks.video.masks TABLE FOLDER

TABLE has `frame`, `x`, `y` and perhaps `z`. One cell in fifty is left out, to make gaps.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from ctc_metrics import validate_sequence
from scipy.spatial import KDTree

from train import cli

_FRAMES, _MISSED, _SIDES = 100, 0.02, {2: 400, 3: 64}


def draw(table: pd.DataFrame, folder: Path) -> None:
    """Each cell is a ball, cut where it meets another. The labels are shuffled in every frame."""
    rng, axes = np.random.default_rng(0), table.filter(["z", "y", "x"]).to_numpy()
    places = (axes - axes.min(axis=0)) * _SIDES[axes.shape[1]] / np.ptp(axes, axis=0).max() + 4
    shape = (places.max(axis=0) + 5).astype(int)
    grid = np.indices(shape).reshape(len(shape), -1).T
    folder.mkdir(parents=True)
    for number, frame in enumerate(np.unique(table["frame"])[:_FRAMES]):
        cells = places[(table["frame"] == frame) & (rng.random(len(table)) > _MISSED)]
        nearest = KDTree(cells).query(grid, distance_upper_bound=4)[1]
        labels = np.append(rng.permutation(len(cells)) + 1, 0)[nearest].astype(np.uint16)
        tifffile.imwrite(folder / f"t{number:03}.tif", labels.reshape(shape), compression="zlib")


def main(table: str, folder: str) -> int:
    """Fails unless the result is valid."""
    draw(pd.read_csv(table), masks := Path(folder, "masks"))
    status = cli.main(["track", str(masks), "--format=ctc", f"--output={folder}/RES"])
    is_valid = not status and validate_sequence(f"{folder}/RES", threads=1)["Valid"]
    print("\nThe result is valid." if is_valid else "\nThe result is not valid.")
    return int(not is_valid)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
