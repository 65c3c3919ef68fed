"""Finds the columns that together are one vector, such as a re-identification network gives."""

import re
from collections.abc import Sequence

import pandas as pd

from alignnet_io.detections.columns import cells

_USUAL_NAMES = ("embedding", "embeddings", "embed", "emb", "reid", "descriptor", "appearance")
# Nobody measures more features than this one by one, so under any names they are an embedding.
_MOST_MEASUREMENTS = 96


def named(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The columns that a user means: these, or for one name such as "emb", `emb_0`, `emb_1`..."""
    numbered = _numbered(cells.names(table), cells.key(str(names[0]))) if len(names) == 1 else []
    return numbered or [cells.find(table, name) for name in names]


def find(features: Sequence[str]) -> list[str]:
    """Those of `features` that are an embedding, by their names or by their number."""
    for stem in _USUAL_NAMES:
        if len(found := _numbered(features, stem)) > 1:
            return found
    return list(features) if len(features) > _MOST_MEASUREMENTS else []


def _numbered(names: Sequence[str], stem: str) -> list[str]:
    pattern = re.compile(rf"{re.escape(stem)}_?\d+")
    return [name for name in names if pattern.fullmatch(cells.key(name))]
