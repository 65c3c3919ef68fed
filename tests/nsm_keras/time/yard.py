"""Ten seconds of a yard, at ten frames a second, whose answers can be worked out by hand."""

import numpy as np
import pandas as pd

import nsm_keras as nsm
from alignnet_io.detections import Detections, Tracks

# Each track's name, colour and stays in view. A stay lists (frame, x, y) on the way.
TRACKS = [
    ("cat", "black", [[(0, 500, 100), (30, 350, 100)], [(60, 300, 100), (100, 100, 100)]]),
    ("cat", "white", [[(0, 550, 400), (100, 550, 400)]]),
    ("dog", "brown", [[(20, 20, 300), (50, 320, 300), (100, 320, 300)]]),
    ("ball", "red", [[(0, 350, 300), (50, 350, 300), (80, 590, 300)]]),
    ("bird", "blue", [[(40, 100, 450), (70, 160, 390)]]),
]


def table(tracks=TRACKS, noise=0.3, seed=0):
    rows = [
        (frame, *(np.interp(frame, way[:, 0], way[:, axis]) for axis in (1, 2)), name, color, i)
        for i, (name, color, stays) in enumerate(tracks)
        for way in map(np.array, stays)
        for frame in range(way[0, 0], way[-1, 0] + 1)
    ]
    rows = pd.DataFrame(rows, columns=["frame", "x", "y", "class", "color", "id"])
    rows[["x", "y"]] += np.random.default_rng(seed).normal(0, noise, [len(rows), 2])
    return rows.assign(w=30.0, h=30.0).sort_values("frame", kind="stable", ignore_index=True)


def tracked(rows, fps=10):
    detections = Detections.find(rows.drop(columns="id"), box="centre", fps=fps)
    return Tracks(detections, rows["id"].to_numpy(), np.ones(len(rows)))


def scene(**arguments):
    return nsm.scene_from_tracks(tracked(table(), **arguments))
