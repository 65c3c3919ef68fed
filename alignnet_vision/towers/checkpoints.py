"""Finds the files of published models: in a folder of the user's, or in Hugging Face's cache."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from alignnet_io.files.paths import PathLike, local

FOLDER_VARIABLE = "ALIGNNET_WEIGHTS"


class Checkpoint(NamedTuple):
    """A model on Hugging Face, at the revision that this project was measured with."""

    repository: str
    revision: str
    megabytes: int
    tokenizer_files: tuple[str, ...] = ()

    @property
    def files(self) -> tuple[str, ...]:
        """All that are needed, the largest last."""
        return ("config.json", *self.tokenizer_files, "model.safetensors")

    @property
    def name(self) -> str:
        """What its folder is called within the user's."""
        return self.repository.partition("/")[2]


OWLVIT = Checkpoint(
    "google/owlvit-base-patch32",
    "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    613,
    ("vocab.json", "merges.txt"),
)
SIGLIP = Checkpoint(
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    813,
    ("tokenizer.json",),
)
DETR = Checkpoint("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", 167)


def locate(checkpoints: Sequence[Checkpoint], weights: PathLike | None = None) -> list[Path]:
    """The folder of each checkpoint: in `users_folder(weights)` if there is one, else in the cache.

    Only if the cache lacks one is the network contacted, and that is announced on standard error.
    """
    parent = users_folder(weights)
    if parent is None:
        return _from_hub(checkpoints)
    for path in (parent / c.name / name for c in checkpoints for name in c.files):
        if not path.is_file():
            raise FileNotFoundError(
                f"{path} does not exist. The weights must be in {_layout(checkpoints)}, with the "
                f"files of {' and '.join(c.repository for c in checkpoints)} from Hugging Face."
            )
    return [parent / checkpoint.name for checkpoint in checkpoints]


def users_folder(weights: PathLike | None) -> Path | None:
    """`weights`, or else $ALIGNNET_WEIGHTS, as an absolute path."""
    given = weights or os.environ.get(FOLDER_VARIABLE)
    return local(given).absolute() if given else None


def _from_hub(checkpoints: Sequence[Checkpoint]) -> list[Path]:
    from huggingface_hub.constants import HF_HUB_OFFLINE  # The client is slow to import.

    missing = [checkpoint for checkpoint in checkpoints if not _cached(checkpoint)]
    names = " and ".join(f"{c.repository} ({c.megabytes} MB)" for c in missing)
    if missing and not HF_HUB_OFFLINE:
        print(f"Downloading {names} from Hugging Face, once.", file=sys.stderr, flush=True)
    try:
        return [_cached(checkpoint) or _download(checkpoint) for checkpoint in checkpoints]
    except Exception as error:  # The client raises its own errors, and those of its HTTP library.
        reason = getattr(error, "strerror", None) or type(error).__name__
        raise OSError(
            f"{names} could not be downloaded from Hugging Face ({reason}). Try again with a "
            f"network, or name {_layout(checkpoints)} with --weights or {FOLDER_VARIABLE}."
        ) from error


def _cached(checkpoint: Checkpoint) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    paths = [
        try_to_load_from_cache(checkpoint.repository, name, revision=checkpoint.revision)
        for name in checkpoint.files
    ]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _download(checkpoint: Checkpoint) -> Path:
    from huggingface_hub import hf_hub_download

    paths = [
        hf_hub_download(checkpoint.repository, name, revision=checkpoint.revision)
        for name in checkpoint.files
    ]
    return Path(paths[0]).parent


def _layout(checkpoints: Sequence[Checkpoint]) -> str:
    return f"a folder that holds {' and '.join(f'{c.name}/' for c in checkpoints)}"
