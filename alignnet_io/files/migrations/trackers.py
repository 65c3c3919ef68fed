"""Trackers and their states."""

import json
from pathlib import Path
from typing import Any

from ..stored import Arrays, Stored
from . import aligners


def upgrade(folder: Path, header: dict[str, Any]) -> Stored:
    """The tracker in a folder of format 1, which kept its model in a subfolder."""
    model_header = json.loads((folder / "model" / "config.json").read_bytes())
    del model_header["format_version"]
    model = aligners.upgrade(folder / "model", model_header)
    return Stored(header | {"model": model.header}, model.weights)


def upgrade_state(arrays: Arrays) -> Arrays:
    """A state of format 1."""
    return arrays
