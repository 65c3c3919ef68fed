"""The config.json of a training run."""

from typing import Any


def upgrade(config: dict[str, Any]) -> dict[str, Any]:
    """A config of format 1, with each setting as today's flags spell it."""
    return _of_a_state_machine(config) if config["run"] == "nsm" else config


def _of_a_state_machine(config: dict[str, Any]) -> dict[str, Any]:
    """`--machine=sets` also named the tree machine, and no run recorded its dataset's version."""
    settings: dict[str, Any] = dict.fromkeys(["images", "names", "weights"])
    settings |= {"start_from": "scratch"} | config["settings"]
    if settings["start_from"] != "scratch":
        settings["machine"] = "tree"
    is_published = settings["machine"] == "published"  # Both releases had the bare one alone.
    bare = {"readout": "published", "enrich": False}
    settings |= bare if is_published else dict.fromkeys(bare)
    is_staged = settings.get("dataset") in ("gqa_style/everyday", "gqa_style/detected")
    return {"dataset_version": "2.0.0" if is_staged else "1.0.0"} | config | {"settings": settings}
