"""Kinds of motion that the prior's simulator never makes, beside the Hungarian baseline.

python -m benchmarks.track_unseen [--seeds=0,1,2]
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks import track, track_peers
from tf_alignnet import tracking

_FRAMES, _OBJECTS, _FIELD, _SIZE, _MISSED = 150, 16, 500.0, 30.0, 0.05
_TIMES = np.arange(_FRAMES)[:, None]

# Each gives places [frames, objects] as complex numbers.
Family = Callable[[np.random.Generator], np.ndarray]


def _scattered(rng: np.random.Generator) -> np.ndarray:
    return rng.uniform(-_FIELD / 2, _FIELD / 2, (_OBJECTS, 2)) @ [1, 1j]


def vortex(rng: np.random.Generator) -> np.ndarray:
    """Tracers that circle faster near the middle."""
    starts = _scattered(rng)
    return starts * np.exp(1j * _TIMES * 18 / (np.abs(starts) + 40))


def pendulums(rng: np.random.Generator) -> np.ndarray:
    """A row of swings with different periods, which pass through one another."""
    angles = 0.9 * np.sin(_TIMES * rng.uniform(0.05, 0.15, _OBJECTS) + rng.uniform(0, 7, _OBJECTS))
    return 25 * np.arange(_OBJECTS) + rng.uniform(100, 200, _OBJECTS) * 1j * np.exp(1j * angles)


def lattice(rng: np.random.Generator) -> np.ndarray:
    """A regular grid on a belt that starts and stops."""
    speeds = 16 * (np.sin(_TIMES / 7 + rng.uniform(0, 7)) > 0)
    return 50 * (np.arange(_OBJECTS) % 8 + np.arange(_OBJECTS) // 8 * 1j) + speeds.cumsum(axis=0)


def flock(rng: np.random.Generator) -> np.ndarray:
    """Birds that steer by their neighbours and towards their middle."""
    places, headings = [_scattered(rng) / 2], np.exp(1j * rng.uniform(0, 7, _OBJECTS))
    for _ in range(_FRAMES - 1):
        offsets = places[-1] - places[-1][:, None]
        headings = headings + 0.03 * (np.abs(offsets) < 50) @ headings + offsets.mean(axis=1) / 400
        headings = np.exp(1j * (np.angle(headings) + rng.normal(0, 0.25, _OBJECTS)))
        places.append(places[-1] + 9 * headings)
    return np.array(places)


def billiards(rng: np.random.Generator) -> np.ndarray:
    """Discs that bounce off one another."""
    places, velocities = [_scattered(rng)], 8 * np.exp(1j * rng.uniform(0, 7, _OBJECTS))
    for _ in range(_FRAMES - 1):
        offsets = places[-1][:, None] - places[-1]
        normals = offsets / np.maximum(np.abs(offsets), 1e-9)
        closing = ((velocities[:, None] - velocities) * normals.conj()).real.clip(max=0)
        velocities = velocities - (closing * normals * (np.abs(offsets) < _SIZE)).sum(axis=1)
        places.append(places[-1] + (velocities := velocities - places[-1] / 900))
    return np.array(places)


def table_of(family: Family, seed: int) -> pd.DataFrame:
    """Boxes that all look alike, of which one in twenty is missed."""
    rng = np.random.default_rng(seed)
    places = family(rng)
    frames, objects = np.nonzero(rng.random(places.shape) > _MISSED)
    seen = places[frames, objects]
    boxes = np.c_[seen.real, seen.imag, np.full((len(seen), 2), _SIZE)] + rng.normal(
        0, 1, (len(seen), 4)
    )
    table = pd.DataFrame(boxes, columns=list("xywh")).assign(frame=frames, true_id=objects)
    return table.sample(frac=1, random_state=seed).sort_values(
        "frame", kind="stable", ignore_index=True
    )


def main(argv: list[str] | None = None) -> None:
    """Prints IDF1, as means over the seeds, each of which draws another scene."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="0,1,2")
    records = {}
    for seed in map(int, parser.parse_args(argv).seeds.split(",")):
        for family in (vortex, pendulums, lattice, flock, billiards):
            table = table_of(family, seed)
            truth, frames = table.pop("true_id"), table["frame"].to_numpy()
            tracker = tracking.Tracker(seed=seed).fit(table)
            found = {
                "online": tracker.track(table)["track_id"],
                "refined": tracker.track(table, refine=True)["track_id"],
                "live": track.streamed(table, seed)["track_id"],
                "Hungarian": track_peers.hungarian(frames, table[list("xywh")].to_numpy(), frames)[
                    0
                ],
            }
            scores = {
                name: tracking.score_tracks(frames, truth, ids) for name, ids in found.items()
            }
            records[family.__name__, seed] = {name: 100 * x.idf1 for name, x in scores.items()}
    print(pd.DataFrame(records).T.groupby(level=0).mean().round(1).to_string())


if __name__ == "__main__":
    main()
