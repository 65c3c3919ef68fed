"""Draws a lineage tree."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

# The largest families are drawn, until they have this many tracks.
MOST_TRACKS = 200


def draw_tree(
    axes: Axes, frames: np.ndarray, ids: np.ndarray, parents: np.ndarray, colours: np.ndarray
) -> int:
    """Each track is a line along `frames`, half way between its daughters. All are [rows].

    Each family takes the next of the `colours`. It returns the number of lines down the page.
    """
    rows = pd.DataFrame({"frame": frames, "parent": parents})[ids >= 0]
    tracks = rows.groupby(ids[ids >= 0].astype(int)).agg(
        first=("frame", "min"), last=("frame", "max"), parent=("parent", "first")
    )
    is_daughter = tracks["parent"].isin(tracks.index)
    daughters = tracks[is_daughter].groupby("parent").groups

    def descendants(founder: int) -> list[int]:
        found, waiting = [], [founder]
        while waiting:
            found.append(waiting.pop())
            waiting.extend(daughters.get(found[-1], ()))
        return found

    founders = tracks.index[~is_daughter].intersection(list(daughters)).astype(int)
    families = sorted(map(descendants, founders), key=len, reverse=True)
    sizes = np.array([len(family) for family in families], int)
    drawn = families[: np.sum(sizes.cumsum() - sizes < MOST_TRACKS)]
    leaves = 0
    for number, family in enumerate(drawn):
        levels: dict[int, float] = {}
        lines: list[Any] = []
        for track in reversed(family):
            first, last = tracks.loc[track, ["first", "last"]]
            below = list(daughters.get(track, ()))
            levels[track] = float(np.mean([levels[other] for other in below] or leaves))
            leaves += not below
            lines.append([(first, levels[track]), (last, levels[track])])
            for other in below:
                fork = (last, levels[other]), (tracks["first"][other], levels[other])
                lines.append([(last, levels[track]), *fork])
            place = (first, levels[track])
            axes.annotate(str(track), place, (2, 1), textcoords="offset points", size=7)
        axes.add_collection(LineCollection(lines, colors=colours[number % len(colours)], lw=1))
    axes.autoscale()
    axes.invert_yaxis()
    some = f"the {len(drawn)} largest of " if len(drawn) < len(families) else ""
    noun = "family" if len(families) == 1 else "families"
    axes.set(title=f"Lineage of {some}{len(families):,} {noun}", yticks=[])
    return min(leaves, 2 * MOST_TRACKS)
