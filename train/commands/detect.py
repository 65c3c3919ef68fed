"""Write the scene graph of a photo, or of each photo in a folder and its subfolders.

`ask`, `train nsm` and `evaluate nsm` read the file. A photo that cannot be read is reported and
skipped. After an interruption, the same command goes on where it was.
"""

import shlex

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

    found = photos.find_photos(*arguments)
    inputs = [*arguments, flags.weights]
    outputs.reserve_file(flags.output, overwrite=flags.overwrite, inputs=inputs, flag="--output")
    if len(found) == 1:
        photos.read_photo(*found.values())  # A bad file fails before TensorFlow loads.

    from nsm_keras.photos import folders

    tally = folders.detect_photos(
        found,
        flags.output,
        names=flags.names or (),
        weights=flags.weights,
        beam_options=None if flags.beam is None else shlex.split(flags.beam),
        overwrite=flags.overwrite,
    )
    print(
        f"Wrote {tally.detected + tally.resumed:,} graphs to {printable(flags.output)}."
        + f" {tally.resumed:,} were from an interrupted run." * bool(tally.resumed)
        + f" Skipped {tally.skipped:,} that could not be read." * bool(tally.skipped)
    )
