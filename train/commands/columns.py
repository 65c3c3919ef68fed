"""The flags that say what a table's columns mean, for `track`, `ask` and `evaluate nsm`."""

from absl import flags as absl_flags

from . import common

# A stored tracker has its own `OF_A_FIT`, and takes `OF_A_TABLE` anew with each table.
OF_A_FIT = (
    *("frame", "position", "size", "features", "embedding", "confidence", "category", "ignore"),
    *("box", "y_down", "min_keypoint_score"),
)
OF_A_TABLE = ("by", "known", "fps")
ROLES = (*OF_A_FIT, *OF_A_TABLE)


def define_flags(flags: absl_flags.FlagValues) -> None:
    """Adds the `ROLES`, which `Detections.find` takes; --first_frame; and the reading flags."""
    for name, text in (
        ("frame", "The column of frame numbers or times."),
        ("confidence", "The column of a detector's scores."),
        ("category", "The column of classes, in numbers or text."),
        ("known", "A column of ids or names that are set in some rows, and are to be kept."),
        (
            "box",
            "Which point of a box the position is, where its names do not say: centre, top_left, "
            "top_right, bottom_left, bottom_right, bottom_centre, or corners for two of them.",
        ),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    for name, text in (
        ("position", "Up to three columns of coordinates, as a,b."),
        ("size", "Columns of lengths, such as a box's width and height."),
        ("features", "Other columns that describe an object. Default: all numeric ones but ids."),
        ("embedding", "The columns of one vector of any width, or their prefix, as emb for emb_0."),
        ("ignore", "Columns to leave out."),
        ("by", "Columns that tell recordings apart, such as well. Each is tracked on its own."),
    ):
        absl_flags.DEFINE_list(name, None, text, flag_values=flags)
    text = "Frames a second, which gives times in seconds. Default: the sequence's own, if any."
    absl_flags.DEFINE_float("fps", None, text, flag_values=flags)
    text = "A keypoint with a lower score is missing. Default: set from the table's scores."
    absl_flags.DEFINE_float("min_keypoint_score", None, text, flag_values=flags)
    text = "y grows downwards, as in an image; --noy_down if not. Default: by the columns."
    absl_flags.DEFINE_bool("y_down", None, text, flag_values=flags)
    text = "The number that the table gives a video's first frame. Default: its format's, or 0."
    absl_flags.DEFINE_integer("first_frame", None, text, lower_bound=0, flag_values=flags)
    common.define_reading_flags(flags)
