"""Trackers and their states."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..stored import Arrays, Stored
from . import aligners

# In format 1, more features than this beside a position were an embedding.
_WIDEST_FEATURES = 96
_OPEN, _FOREVER = 2**31 - 1, 1e30
_KEPT = {
    **{
        f"scaling/{n}": f"scaling/{n}" for n in ("centre", "projection", "spread", "stride", "tick")
    },
    **{f"scaling/descriptors/{n}": f"embedding/{n}" for n in ("moments", "similarity")},
    **{f"scaling/descriptors/{n}": f"classes/{n}" for n in ("codes", "shares", "flicker")},
}


def upgrade(folder: Path, header: dict[str, Any]) -> Stored:
    """The tracker in a folder of format 1, which kept its model in a subfolder.

    It keeps its units, cues, clutter and forecast. Its aligner read features that were its table's
    own, and gives way to the shipped one.
    """
    config = json.loads((folder / "model" / "config.json").read_bytes())["config"]
    old = aligners.read_checkpoint(folder / "model" / "weights")
    options = {name: value for name, value in header["options"].items() if name != "jit_compile"}
    # A state's fingerprint begins with these bytes.
    units = old["scaling/centre"].tobytes() + old["scaling/projection"].tobytes()

    embedding = [] if config.get("released", True) else _embedding(config["columns"])
    _drop_from_scales(old, config["columns"], embedding)
    is_used = dict(zip(("embedding", "classes"), config.get("described", (0, 0)), strict=True))
    weights = {
        new: np.asarray(old[name])
        for name, new in _KEPT.items()
        if is_used.get(new.partition("/")[0], True)
    }
    weights |= {"lifetimes/facts": _lifetimes(old, config)}
    weights |= {"lifetimes/crowd": np.zeros((), np.float32), **_clutter(old, config)}
    still = not old["forecast/moving"]
    weights |= {} if still else {"forecast/head": _forecast(old, config["layout"])}
    most = old["scaling/max_objects"]
    form = {
        "columns": _columns(config["columns"], embedding),
        "layout": config["layout"],
        "shaky": bool(config["layout"][0]) and not still,
        "still": still,
        "distinct": bool(old["aligner/encoder/floors"][1, 0]),
        "longest": min(float(old["scaling/longest"]), _FOREVER),
        "max_objects": None if most == _OPEN else int(most),
        "max_distance": config.get("max_distance"),
        "min_length": options.get("min_length"),
    }
    header = {
        "options": options,
        "columns": _columns(header["columns"], embedding),
        "findings": {"clutter": 0.0, "still": still} | header["findings"],
        "form": form,
        "units": units.hex(),
        "takes_prior": True,
    }
    return Stored(header, weights)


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


def _lifetimes(old: Arrays, config: dict[str, Any]) -> np.ndarray:
    """The rarity of births, from the bias that a return got. The other facts are unknown."""
    is_first_release, facts = config.get("released", True), np.zeros((11, 5), np.float32)
    bias = old["aligner/encoder/loyalty"][0] if is_first_release else old["prior/bias"][4]
    facts[0, 1] = np.clip(3.5 + bias, 3, 8)
    return facts


def _clutter(old: Arrays, config: dict[str, Any]) -> Arrays:
    """The first release had only a least score, which the second kept beside its model."""
    columns, threshold = config["columns"], old["scaling/threshold"][0]
    if not config.get("cluttered") and not (columns["confidence"] and np.isfinite(threshold)):
        return {}
    names = [*columns["position"], *columns["size"], *columns["features"], columns.get("category")]
    inputs = [name for name in dict.fromkeys([*names, columns["confidence"]]) if name is not None]
    blank = {"knots": np.arange(8.0), "penalties": np.zeros((2, 7), "f"), "best": np.zeros((), "f")}
    found = {name: old.get(f"clutter/{name}", value) for name, value in blank.items()}
    found |= {"column": np.equal(inputs, columns["confidence"] or "") * 1.0, "threshold": threshold}
    return {f"clutter/{name}": np.asarray(value) for name, value in found.items()}


def _forecast(old: Arrays, layout: list[int]) -> np.ndarray:
    """Today's linear head, fitted to the old network's answers for usual slots of every age."""
    ages, counts = (x.reshape(-1, 1) for x in np.meshgrid(np.geomspace(1, 300, 25), [1, 2, 5, 30]))
    capped, ones = np.minimum(ages, old["scaling/horizon"]), np.ones_like(ages)
    logs = np.log(np.hstack([capped, counts, 1.1 * ones, 1.1 * ones, 0.3 * ones])) / 2
    hidden = np.hstack([logs, 1 / capped, 0 * ones]) @ old["forecast/hidden/kernel"]
    outputs = np.tanh(hidden + old["forecast/hidden/bias"]) @ old["forecast/head/kernel"]
    outputs = (outputs + old["forecast/head/bias"]).reshape(len(ages), 10, -1).swapaxes(0, 1)

    def each(*values: float) -> np.ndarray:
        return np.repeat(values, layout[:3])

    reach = (1 + 0.02 * ages) / (1 + each(0.01, 0.01, 0.5 if layout[0] else 0.05) * ages)
    growth = ages ** each(0.5, 0, 0) * capped ** each(0.3, 0.5, 0.2)
    unit, jitter, speed = np.exp(outputs[7:]) * growth
    scale = unit + 0.8 * (jitter + speed) + 0.3
    means = [*outputs[:4] * reach, 0 * scale, outputs[4], outputs[5] * each(1, 1, 0)]
    terms = np.stack([*means, np.log(scale), speed / scale, jitter / scale], axis=1)
    steps = [
        4 * np.log(ages / (1.7 * 3 ** np.arange(5))),
        -10 * np.log(counts / 1.4),
        -2 * np.log(counts / 5),
    ]
    basis = np.hstack([ones, 1 / (1 + np.exp(-np.hstack(steps)))])
    head = np.linalg.lstsq(basis, terms.reshape(len(ages), -1))[0].reshape(-1, *terms.shape[1:])
    return np.pad(head, ((0, 3), (0, 0), (0, 0))).astype(np.float32)
