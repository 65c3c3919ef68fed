"""Write the scene graph of a photo, or of each photo in a folder and its subfolders.

`ask`, `train nsm` and `evaluate nsm` read the file. Each file that is left out, or cannot be read,
is named. After an interruption, the same command goes on where it was.
"""

import shlex
import warnings
from pathlib import Path

from absl import flags as absl_flags

from alignnet_io.files import outputs
from alignnet_io.files.text import printable

from . import common

ARGUMENTS = "PHOTOS"


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    for name, text in (
        ("output", "The file to write: .json or .jsonl, and either may end in .gz."),
        ("beam", 'Runs as an Apache Beam pipeline with these options; "" is the local runner.'),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    common.define_photo_flags(flags)
    common.define_overwrite_flag(flags)
    absl_flags.mark_flag_as_required("output", flag_values=flags)


def run(flags: absl_flags.FlagValues, arguments: list[str]) -> None:
    """Runs the command."""
    if not arguments:
        raise ValueError("There is no photo. Name one, or a folder of them.")

    from alignnet_io.media import photos

    found = photos.find_photos(*arguments, on_left_out=_warn_of)
    inputs = [*found.values(), flags.weights]
    outputs.reserve_file(flags.output, overwrite=flags.overwrite, inputs=inputs, flag="--output")
    if len(found) == 1:
        photos.read_photo(*found.values())  # A bad file fails before TensorFlow loads.

    from alignnet_vision import pipeline
    from nsm_keras.photos.folders import GraphTask

    tally = pipeline.run(
        GraphTask(flags.names or (), flags.weights),
        found,
        flags.output,
        beam_options=None if flags.beam is None else shlex.split(flags.beam),
        overwrite=flags.overwrite,
    )
    print(
        f"Wrote {tally.processed + tally.resumed:,} graphs to {printable(flags.output)}."
        + f" {tally.resumed:,} were from an interrupted run." * bool(tally.resumed)
        + f" Skipped {tally.skipped:,} that could not be read." * bool(tally.skipped)
    )


def _warn_of(path: Path, reason: str) -> None:
    warnings.warn(f"Left out {printable(str(path))}: {reason}.", stacklevel=1)
