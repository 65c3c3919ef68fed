"""Upgrades what earlier releases stored, as plain data, while it is read.

Both earlier releases wrote format 1. The files on the disk are never changed. To rename a stored
weight or setting, change the code, and add the step to the module of its kind here.
"""

from typing import Any

from . import aligners, machines, runs, trackers

__all__ = ["FORMAT_1_PARTS", "aligners", "kind_of", "machines", "runs", "trackers"]

# Aligners were TensorFlow checkpoints, and a tracker kept one in a subfolder.
FORMAT_1_PARTS = r"model|model/config\.json|(model/)?weights\.(index|data-\d+-of-\d+)"


def kind_of(header: dict[str, Any]) -> str:
    """The kind of store, which a header of format 1 showed only by its keys."""
    if "findings" in header:
        return "tracker"
    return "model" if "class" in header else "Neural State Machine"
