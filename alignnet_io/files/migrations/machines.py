"""The state machines of `nsm_keras`."""

from pathlib import Path
from typing import Any

from ..stored import WEIGHTS, Stored, read_arrays


def upgrade(folder: Path, header: dict[str, Any]) -> Stored:
    """The state machine in a folder of format 1, whose header named its class as "kind"."""
    header = {"class": f"nsm_keras>{header['kind']}", "config": header["config"]}
    return Stored(header, read_arrays(folder / WEIGHTS))
