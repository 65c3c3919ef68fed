"""Write the scene graphs of photos, or a table of the objects in videos.

Name files, or folders, whose subfolders are read too. `ask`, `train nsm` and `evaluate nsm` read
the graphs, and `track` reads the table. Each file that is left out, or cannot be read, is named.
After an interruption, the same command goes on where it was.
"""

import shlex
import warnings
from pathlib import Path

from absl import flags as absl_flags

from alignnet_io.files import outputs
from alignnet_io.files.paths import local
from alignnet_io.files.text import printable

from . import common

ARGUMENTS = "PHOTOS... | VIDEOS..."
_TABLES = (".csv", ".tsv", ".parquet", ".pq", ".xlsx")


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    for name, text in (
        (
            "output",
            "For photos .json or .jsonl, which may end in .gz; for videos .csv or .parquet.",
        ),
        ("beam", 'Runs as an Apache Beam pipeline with these options; "" is the local runner.'),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    define_video_flags(flags)
    common.define_photo_flags(flags)
    common.define_overwrite_flag(flags)
    absl_flags.mark_flag_as_required("output", flag_values=flags)


def define_video_flags(flags: absl_flags.FlagValues) -> None:
    """Adds --find and --every."""
    text = (
        "What to find in a video, as person,dog. Default: all 80 of COCO's classes, by DETR "
        "(167 MB). Other words use OWL-ViT (613 MB). `moving` needs a fixed camera, and no model."
    )
    absl_flags.DEFINE_list("find", None, text, flag_values=flags)
    text = "Detects in one frame of so many. Default: five frames a second, or all for `moving`."
    absl_flags.DEFINE_integer("every", None, text, lower_bound=1, flag_values=flags)


def run(flags: absl_flags.FlagValues, arguments: list[str]) -> None:
    """Runs the command."""
    if not arguments:
        raise ValueError("There is no photo or video. Name one, or a folder of them.")

    from alignnet_io.media import frames

    beam = None if flags.beam is None else shlex.split(flags.beam)
    are_videos = (
        flags.find is not None
        or flags.every is not None
        or Path(flags.output).suffix.lower() in _TABLES
        or all(not path.is_dir() and frames.holds_videos(path) for path in map(local, arguments))
    )
    (_in_videos if are_videos else _in_photos)(flags, arguments, beam)


def _in_videos(flags: absl_flags.FlagValues, arguments: list[str], beam: list[str] | None) -> None:
    from alignnet_io.media import frames
    from alignnet_io.tables.writing import plain_kind_of
    from alignnet_vision.video import task

    if flags.names:
        raise ValueError("--names is for photos. Say what to find in a video with --find.")
    found = frames.find_videos(*arguments, on_left_out=_warn_of)
    inputs = [*found.values(), flags.weights]
    plain_kind_of(
        outputs.reserve_file(
            flags.output, overwrite=flags.overwrite, inputs=inputs, flag="--output"
        )
    )
    tally = task.detect_all(
        found,
        flags.output,
        flags.find,
        every=flags.every,
        weights=flags.weights,
        beam_options=beam,
        overwrite=flags.overwrite,
    )
    print(
        f"Wrote the detections to {printable(flags.output)}."
        + f" {tally.resumed:,} of {sum(tally):,} parts were from an interrupted run."
        * bool(tally.resumed)
    )


def _in_photos(flags: absl_flags.FlagValues, arguments: list[str], beam: list[str] | None) -> None:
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
        beam_options=beam,
        overwrite=flags.overwrite,
    )
    print(
        f"Wrote {tally.processed + tally.resumed:,} graphs to {printable(flags.output)}."
        + f" {tally.resumed:,} were from an interrupted run." * bool(tally.resumed)
        + f" Skipped {tally.skipped:,} that could not be read." * bool(tally.skipped)
    )


def _warn_of(path: Path, reason: str) -> None:
    warnings.warn(f"Left out {printable(str(path))}: {reason}.", stacklevel=1)
