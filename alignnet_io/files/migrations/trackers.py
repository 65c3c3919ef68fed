"""Trackers and their states."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..stored import Arrays, Stored
from . import aligners

# The ages at which `LinkPrior` has a bias.
_AGES = np.arange(1.0, 302)
# In format 1, more features than this beside a position were an embedding.
_WIDEST_FEATURES = 96
_OPEN, _FOREVER = 2**31 - 1, 1e30
_RENAMED = {
    "aligner/encoder/trust": "aligner/encoder/group_weights",
    **{
        f"scaling/descriptors/{n}": f"cues/members/embedding/{n}" for n in ("moments", "similarity")
    },
    **{
        f"scaling/descriptors/{n}": f"cues/members/classes/{n}"
        for n in ("codes", "shares", "flicker")
    },
}


def upgrade(folder: Path, header: dict[str, Any]) -> Stored:
    """The tracker in a folder of format 1, which kept its model in a subfolder."""
    model = json.loads((folder / "model" / "config.json").read_bytes())
    config, weights = model["config"], aligners.read_checkpoint(folder / "model" / "weights")
    options = {name: value for name, value in header["options"].items() if name != "jit_compile"}
    # A state's fingerprint begins with these bytes.
    units = weights["scaling/centre"].tobytes() + weights["scaling/projection"].tobytes()
    is_first_release = config.get("released", True)

    embedding = [] if is_first_release else _embedding(config["columns"])
    _drop_from_scales(weights, config["columns"], embedding)
    weights |= _first_prior(weights) if is_first_release else _second_prior(weights)
    weights.pop("aligner/encoder/box_units", None)
    longest, most = weights.pop("scaling/longest"), weights.pop("scaling/max_objects")
    embedded, classes = config.get("described", (False, 0))
    widths = {"embedding": embedded * (len(embedding) + 1), "classes": classes}
    config = {
        "columns": _columns(config["columns"], embedding),
        "layout": config["layout"],
        "cues": {name: width for name, width in widths.items() if width},
        "cluttered": config.get("cluttered", False),
        "constraints": {
            "longest": min(float(longest), _FOREVER),
            "max_objects": None if most == _OPEN else int(most),
            "max_distance": config.get("max_distance"),
            "min_length": options.get("min_length"),
        },
    }
    header = {
        "options": options,
        "columns": _columns(header["columns"], embedding),
        "findings": {"clutter": 0.0} | header["findings"],
        "model": {"class": model["class"], "config": config},
        "units": units.hex(),
    }
    return Stored(header, {f"step/{_RENAMED.get(k, k)}": value for k, value in weights.items()})


def upgrade_state(arrays: Arrays) -> Arrays:
    """A state of format 1, whose arrays are today's."""
    return arrays


def _embedding(columns: dict[str, Any]) -> list[str]:
    others = [name for name in columns["features"] if name not in columns["axes"]]
    return others if columns["position"] and len(others) > _WIDEST_FEATURES else []


def _columns(columns: dict[str, Any], embedding: list[str]) -> dict[str, Any]:
    y_down = bool(columns["size"]) or columns["anchor"] in ("corners", "keypoints")
    return columns | {"embedding": embedding, "y_down": y_down}


def _drop_from_scales(weights: Arrays, columns: dict[str, Any], embedding: list[str]) -> None:
    """The scales ended with a row for each feature, which was zero for one of an embedding."""
    kept = np.ones(len(weights["scaling/centre"]), bool)
    kept[len(kept) - len(columns["features"]) :] = ~np.isin(columns["features"], embedding)
    for name in ("scaling/centre", "scaling/projection"):
        weights[name] = weights[name][kept]


def _first_prior(weights: Arrays) -> Arrays:
    """The first release had a formula for the bias, and gave its chances as confidences."""
    base, recent, absent = weights.pop("aligner/encoder/loyalty")
    bias = base + recent / _AGES**2 + absent * np.maximum(np.log(_AGES / 15), 0)
    return {"prior/bias": bias.astype(np.float32), "prior/powers": np.ones(2, np.float32)}


def _second_prior(weights: Arrays) -> Arrays:
    """The second had a bias for each octave of age."""
    bias = np.interp(np.log2(_AGES), np.arange(len(weights["prior/bias"])), weights["prior/bias"])
    return {"prior/bias": bias.astype(np.float32), "prior/powers": np.array([0.5, 0.7], np.float32)}
