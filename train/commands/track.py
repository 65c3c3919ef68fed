"""Give each object in a video, a table or label masks a lasting id, learned without labels.

A video is a file, or a folder of numbered frames. --find says what to look for in it.
A table is a CSV, TSV, Excel, Parquet or MOTChallenge file, one of DeepLabCut or SLEAP, COCO's
JSON, a folder of YOLO labels, or a .npy array [time, slots, features]. Text may be compressed.
Its columns are found by their usual names; the flags are for other names.
Masks, in 2-D or 3-D, are a TIFF stack, a folder of numbered files or an integer .npy.
Several videos or tables, or a folder of them, share one fit and are tracked apart.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from absl import flags as absl_flags

from alignnet_io.files import compression, outputs
from alignnet_io.files.paths import local

from . import columns, common, detect

if TYPE_CHECKING:
    from ..track.program import Outputs

ARGUMENTS = "VIDEO... | TABLE... | MASKS"
_TRAINING = ("min_confidence", "steps", "seed")
_SUFFIXES = {"ctc": "", "geff": ".geff"}
_LINEAGE_FILES = ("_lineage.txt", "_graph.json")


class _AgeParser(absl_flags.IntegerParser):
    """Takes a number of frames, or leaves a duration for the tracker to read."""

    def parse(self, argument: Any) -> Any:
        return argument if str(argument)[-1:].isalpha() else super().parse(argument)


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    for name, text in (
        (
            "output",
            "The table with track_id and track_confidence: .csv, .tsv, .xlsx, .parquet, .json, "
            ".jsonl, .txt for MOTChallenge, .h5 for DeepLabCut, or .slp or .npy if the input is "
            "one. Default: NAME_tracks.csv in this folder.",
        ),
        (
            "format",
            "Another layout for a .csv output: deeplabcut, sleap or wide. Or a folder: geff, or "
            "ctc for the Cell Tracking Challenge's relabelled masks, which turns on --divisions.",
        ),
        ("video", "The table's video, or a folder of them, for appearance and camera motion."),
        ("render", "Draws the tracks into this .mp4: on the video, or on a blank picture."),
        ("picture", "Draws the tracks and a timeline of the ids into this .png, .pdf or .svg."),
        ("doubts", "A table of the links, with the likeliest to be wrong first."),
        ("summary", "A table with a row for each track: its times, path length and speed."),
        ("truth", "A column of true ids to score the result against. Tracking never sees it."),
        ("save_model", "A folder to keep the fitted tracker in."),
        ("model", "A folder from --save_model, to use instead of training."),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    text = "W,H in pixels, to write coordinates that are shares of an image as pixels."
    absl_flags.DEFINE_list("image_size", None, text, flag_values=flags)
    for name, least, text in (
        ("max_objects", 1, "The size of a closed population: there are never more ids than this."),
        ("min_length", 1, "A track with fewer rows gets the id -1."),
        ("steps", 0, "Gradient steps in the last round of training; 0 for none. Default: 300."),
        ("seed", 0, "Seeds the training. Default: 0."),
    ):
        absl_flags.DEFINE_integer(name, None, text, lower_bound=least, flag_values=flags)
    absl_flags.DEFINE(
        _AgeParser(lower_bound=0),
        "max_age",
        None,
        "The most frames for which an object may be absent and keep its id, or a duration such as "
        "2s. Default: 300; no limit with --max_objects, or if appearance tells the objects apart.",
        flag_values=flags,
    )
    text = "The furthest that an object moves between two sightings, in the position's units."
    absl_flags.DEFINE_float("max_distance", None, text, flag_values=flags)
    absl_flags.DEFINE_float(
        "min_confidence",
        None,
        "A detection with a lower score may continue a track but not start one. Default: set "
        "where low scores prove fleeting, if they do.",
        flag_values=flags,
    )
    for name, text in (
        ("refine", "Revise the ids with later frames."),
        ("fill_gaps", "Add rows for hidden objects, where a line fills the gap well."),
        (
            "divisions",
            "Objects divide: add parent_track_id, and write the lineage beside the output, for the "
            "Cell Tracking Challenge (_lineage.txt) and for napari (_graph.json).",
        ),
    ):
        absl_flags.DEFINE_bool(name, False, text, flag_values=flags)
    detect.define_video_flags(flags)
    text = "A folder that holds the models of --find. Default: $ALIGNNET_WEIGHTS, or a download."
    absl_flags.DEFINE_string("weights", None, text, flag_values=flags)
    columns.define_flags(flags)
    common.define_overwrite_flag(flags)


def run(flags: absl_flags.FlagValues, arguments: list[str]) -> None:
    """Runs the command."""
    if not arguments:
        raise ValueError(
            "Name one table or more, a video, or masks, as in `alignnet track clip.mp4`."
        )
    sources = [local(argument) for argument in arguments]
    if missing := [source for source in sources if not source.exists()]:
        raise FileNotFoundError(f"{missing[0]} does not exist.")
    if flags.model is not None and (
        extra := list(common.given(flags, *columns.OF_A_FIT, *_TRAINING))
    ):
        raise ValueError(f"--{extra[0]} is for training, and --model is trained already.")
    if flags.format is None and (flags.output or "").lower().rstrip("/").endswith(".geff"):
        flags["format"].parse("geff")
    out = _reserved_outputs(flags, sources)

    from ..track import program

    program.run(
        sources,
        out,
        reading=common.given(flags, *common.READING_FLAGS),
        finding=common.given(flags, "find", "every", "weights"),
        video=flags.video,
        roles=common.given(flags, *columns.ROLES),
        training=common.given(flags, *_TRAINING),
        limits=common.given(flags, "max_age", "max_objects", "max_distance", "min_length"),
        hindsight=common.given(flags, "refine", "fill_gaps") | {"divisions": _divides(flags)},
        model=flags.model,
        truth=flags.truth,
    )


def _divides(flags: absl_flags.FlagValues) -> bool:
    is_implied = flags.format == "ctc" and flags.max_objects is None
    return flags.divisions if flags["divisions"].present else is_implied


def _reserved_outputs(flags: absl_flags.FlagValues, sources: list[Path]) -> "Outputs":
    """Each output, locked until the command ends."""
    from alignnet_io.files import store
    from alignnet_io.media import encoding, masks
    from alignnet_io.tables.formats import geff

    from ..track.program import Outputs

    # A folder may hold an earlier output. `TableFile` protects those of its files that it reads.
    named = [*sources, *map(local, filter(None, [flags.video]))]
    inputs = [*(path for path in named if not path.is_dir()), *common.model_files(flags.model)]

    def reserved(name: str | Path, flag: str) -> Path:
        return outputs.reserve_file(name, overwrite=flags.overwrite, inputs=inputs, flag=flag)

    picture = render = folder = None
    name = flags.output or _default_output(sources) + _SUFFIXES.get(flags.format, ".csv")
    if kind := {"ctc": masks.CTC_FOLDER, "geff": geff.FOLDER}.get(flags.format):
        if any(source.resolve().is_relative_to(local(name).resolve()) for source in sources):
            raise FileExistsError(f"{name} holds the input. Choose another with --output.")
        tracks = outputs.reserve_folder(name, overwrite=flags.overwrite, flag="--output", **kind)
    else:
        tracks = reserved(name, "--output")
    stem = compression.plain_name(tracks).stem
    lineage = [
        reserved(tracks.with_name(stem + end), "--output")
        for end in _LINEAGE_FILES
        if flags.divisions and not kind
    ]
    if flags.fill_gaps and tracks.suffix.lower() == ".npy":
        raise ValueError(f"{tracks} has no room for the rows that --fill_gaps adds. Choose .csv.")
    if flags.picture is not None:
        picture = reserved(flags.picture, "--picture")
        if picture.suffix.lower() not in common.PICTURE_FORMATS:
            formats = ", ".join(common.PICTURE_FORMATS)
            raise ValueError(f"--picture={picture} must end in {formats}.")
    if flags.render is not None:
        encoding.require_mp4(flags.render)
        render = reserved(flags.render, "--render")
    reviews = {
        name: reserved(path, f"--{name}")
        for name, path in common.given(flags, "doubts", "summary").items()
    }
    if flags.save_model is not None:
        folder = local(flags.save_model)
        if any(
            path and path.resolve().is_relative_to(folder.resolve())
            for path in (tracks, picture, render, *reviews.values())
        ):
            raise ValueError(f"--save_model={flags.save_model} needs a folder of its own.")
        store.TRACKER.reserve(folder, overwrite=flags.overwrite, flag="--save_model")

    writing = common.given(flags, "format", "first_frame", "image_size")
    return Outputs(tracks, writing, lineage, reviews, picture, render, folder, flags.overwrite)


def _default_output(sources: list[Path]) -> str:
    if len(sources) > 1:
        return "tracks"
    [source] = sources
    name = source.resolve().name if source.is_dir() else compression.plain_name(source).stem
    return f"{name}_tracks"
