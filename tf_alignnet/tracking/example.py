"""A generated table of detections, to try the tracker on."""

import numpy as np
import pandas as pd

from tf_alignnet.slots import require_count


def example_table(*, objects: int = 8, frames: int = 300, seed: int = 0) -> pd.DataFrame:
    """Boxes that wander over a field, cross one another, and are now and then hidden.

    The columns are `frame`, `x`, `y`, `w`, `h` and `true_id`, and a frame's rows are shuffled. The
    field grows with the number of objects, and hidden spells of 5 to 60 frames may overlap.
    """
    require_count("objects", objects, 1)
    require_count("frames", frames, 1)
    rng = np.random.default_rng(seed)
    side = 250 * np.sqrt(objects)
    heading = rng.uniform(0, 2 * np.pi, objects) + rng.normal(0, 0.05, (frames, objects)).cumsum(0)
    steps = rng.uniform(1, 3, (objects, 1)) * np.stack([np.cos(heading), np.sin(heading)], axis=2)
    places = rng.uniform(0, side, (objects, 2)) + steps.cumsum(axis=0)
    places = side - np.abs(places % (2 * side) - side) + rng.normal(0, 0.5, places.shape)
    sizes = rng.uniform(20, 50, (objects, 2)) * rng.normal(1, 0.03, places.shape)

    time = np.arange(frames)[:, None]
    back = np.where(rng.random(heading.shape) < 0.006, time + rng.integers(5, 61, heading.shape), 0)
    frame, identity = np.nonzero(np.maximum.accumulate(back) <= time)
    order = np.lexsort([rng.random(len(frame)), frame])
    frame, identity = frame[order], identity[order]
    values = np.concatenate([places, sizes], axis=2)[frame, identity].round(1)
    return pd.DataFrame(
        {"frame": frame, **dict(zip("xywh", values.T, strict=True)), "true_id": identity}
    )
