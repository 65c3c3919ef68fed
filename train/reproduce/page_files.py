"""The names of the page and its pictures."""

from collections.abc import Sequence
from pathlib import Path

from alignnet_io.files import outputs

PAGE = "results.md"
HEADING = "# AlignNet's results"


def picture(name: str) -> str:
    """The path of an experiment's picture, relative to the page."""
    return f"images/{name}.png"


def reserve(folder: Path, names: Sequence[str], *, overwrite: bool) -> None:
    """Refuses to replace the page, or a picture of these experiments, without `overwrite`."""
    for name in (PAGE, *map(picture, names)):
        outputs.reserve_file(folder / name, overwrite=overwrite, flag="--output_dir")
