"""The model that --model and --machine name."""

import nsm_keras as nsm


def read_model(folder: str | None, machine: str | None) -> nsm.StateMachine:
    """That of a folder, which must be of the kind `machine` if one is given; or a shipped one."""
    if folder is None:
        return nsm.pretrained(machine or "tree")
    model = nsm.load(folder)
    if machine not in (None, model.machine):
        raise ValueError(
            f"--model={folder} is a {model.machine} machine. Drop --machine={machine}."
        )
    return model
