"""Write a photo, a scene graph, a table of detections and a clip to try `ask` and `track` on.

The photo is by Rachel Michetti, who released it under CC0. The table and the clip are generated.
"""

import tempfile
from pathlib import Path

from absl import flags as absl_flags

from alignnet_io.files import outputs
from alignnet_io.files.paths import local
from alignnet_io.files.text import printable

from . import common

_SHIPPED = Path(__file__).parents[1] / "examples"
_COPIED, _TABLE = ("coffee.jpg", "room.json"), "detections.csv"
_CLIP = "beetles.mp4"


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    absl_flags.DEFINE_string("output_dir", "examples", "The folder to write.", flag_values=flags)
    common.define_overwrite_flag(flags)


def run(flags: absl_flags.FlagValues) -> None:
    """Runs the command."""
    folder = local(flags.output_dir)

    from alignnet_vision.video import example
    from tf_alignnet import tracking

    contents = {name: (_SHIPPED / name).read_bytes() for name in _COPIED}
    contents[_TABLE] = tracking.example_table().to_csv(index=False).encode()
    with tempfile.TemporaryDirectory() as scratch:
        example.write(clip := Path(scratch, _CLIP))
        contents[_CLIP] = clip.read_bytes()
    changed = [name for name, content in contents.items() if not _holds(folder / name, content)]
    for name in changed:
        outputs.reserve_file(folder / name, overwrite=flags.overwrite, flag="--output_dir")
    for name in changed:
        with outputs.file(folder / name, overwrite=flags.overwrite) as partial:
            partial.write_bytes(contents[name])
    for name in contents:
        print(printable(str(folder / name)))


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
