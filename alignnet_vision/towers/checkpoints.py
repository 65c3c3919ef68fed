"""Finds the two models' files: in a folder of the user's, or in Hugging Face's cache."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from alignnet_io.files.paths import PathLike

FOLDER_VARIABLE = "ALIGNNET_WEIGHTS"


class Checkpoint(NamedTuple):
    """A published model, at the revision that the shipped embeddings were made with."""

    repository: str
    revision: str
    megabytes: int
    tokenizer_files: tuple[str, ...]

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
_BOTH = (OWLVIT, SIGLIP)
_LAYOUT = f"a folder that holds {OWLVIT.name}/ and {SIGLIP.name}/"


def locate(weights: PathLike | None = None) -> tuple[str, str]:
    """The folders of OWL-ViT and of SigLIP.

    They are in `weights`, or else in $ALIGNNET_WEIGHTS, or else in the cache. Only if the cache
    lacks them is the network contacted, and that is announced on standard error.
    """
    if given := weights or os.environ.get(FOLDER_VARIABLE):
        folders = [_within(Path(given).expanduser(), checkpoint) for checkpoint in _BOTH]
    else:
        folders = _from_hub()
    return str(folders[0]), str(folders[1])


def _within(parent: Path, checkpoint: Checkpoint) -> Path:
    for path in (parent / checkpoint.name / name for name in checkpoint.files):
        if not path.is_file():
            raise FileNotFoundError(
                f"{path} does not exist. The weights must be in {_LAYOUT}, with the files of "
                f"{OWLVIT.repository} and {SIGLIP.repository} from Hugging Face."
            )
    return parent / checkpoint.name


def _from_hub() -> list[Path]:
    import huggingface_hub as hub  # It is slow to import, and only photos need it.
    from huggingface_hub.constants import HF_HUB_OFFLINE

    def cached(checkpoint: Checkpoint) -> Path | None:
        repository, revision = checkpoint[:2]
        paths = [
            hub.try_to_load_from_cache(repository, name, revision=revision)
            for name in checkpoint.files
        ]
        return Path(str(paths[0])).parent if all(isinstance(p, str) for p in paths) else None

    def download(checkpoint: Checkpoint) -> Path:
        repository, revision = checkpoint[:2]
        paths = [hub.hf_hub_download(repository, n, revision=revision) for n in checkpoint.files]
        return Path(paths[0]).parent

    missing = [checkpoint for checkpoint in _BOTH if not cached(checkpoint)]
    names = " and ".join(f"{c.repository} ({c.megabytes} MB)" for c in missing)
    if missing and not HF_HUB_OFFLINE:
        print(f"Downloading {names} from Hugging Face, once.", file=sys.stderr, flush=True)
    try:
        return [cached(checkpoint) or download(checkpoint) for checkpoint in _BOTH]
    except Exception as error:  # The client raises its own errors, and those of its HTTP library.
        reason = getattr(error, "strerror", None) or type(error).__name__
        raise OSError(
            f"Photos need {names}, which could not be downloaded from Hugging Face ({reason}). "
            f"Try again with a network, or name {_LAYOUT} with --weights or {FOLDER_VARIABLE}."
        ) from error
