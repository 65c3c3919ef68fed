"""The state machines of `nsm_keras`."""

from pathlib import Path
from typing import Any

from ..stored import WEIGHTS, Stored, read_arrays

# The names behind the logits of a tree machine's reader, which release 0.2.0 did not store.
_INSTRUCTIONS = {
    "operations": "name attribute thing sources targets same different between either rank number",
    "readouts": """
        exist exist_any verify all query commonest where choose choose_more choose_fewer count
        count_values more fewer as_many surplus same different uniform varied common unknown rarest
    """,
    "arguments": """
        name color material shape size height length width thickness depth weight age gender pattern
        texture hardness cleanliness brightness opacity mood state taste activity pose weather place
        side level any largest smallest tallest shortest leftmost rightmost highest lowest frontmost
        backmost middlemost nearest farthest 0 1 2 3 4 5 6 7 8 9 10
    """,
}


def tree_config(config: dict[str, Any]) -> dict[str, Any]:
    """The config of a `TreeStateMachine` of any release, in today's form."""
    instructions = {field: names.split() for field, names in _INSTRUCTIONS.items()}
    instructions["arguments"].insert(0, "")
    return {"instructions": instructions} | config


def classic_config(config: dict[str, Any]) -> dict[str, Any]:
    """The same for a `NeuralStateMachine`. Both releases had the bare one alone."""
    return {"readout": "published", "enrich": False} | config


def upgrade(folder: Path, header: dict[str, Any]) -> Stored:
    """The state machine in a folder of format 1, whose header named its class as "kind"."""
    header = {"class": f"nsm_keras>{header['kind']}", "config": header["config"]}
    return Stored(header, read_arrays(folder / WEIGHTS))
