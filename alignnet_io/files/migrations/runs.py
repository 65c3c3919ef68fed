"""The config.json of a training run."""

from typing import Any


def upgrade(config: dict[str, Any]) -> dict[str, Any]:
    """A config of format 1, with each setting as today's flags spell it."""
    return config
