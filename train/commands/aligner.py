"""Train an AlignNet on your own sequences or on generated rooms, test it and export it.

With --data it learns from your slots or detections, and needs no labels, noise or gate.
With no flags it is the paper's Aligner, on rooms: any mix of added, dropped and empty slots.
"""

from absl import flags as absl_flags

from . import common

_ROLES = ("by", "frame", "features", "ignore", *common.READING_FLAGS)
_FOR_DATA = ("data", *_ROLES)
_FOR_ROOMS = ("preset", "placement", "core", "dataset", "noise", "noise_on", "max_add", "max_drop")


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    absl_flags.DEFINE_string(
        "data",
        None,
        "Your sequences: a .npy array [videos, time, slots, features] or [time, slots, features] "
        "with NaN in the empty slots, or a table with a row for each detection.",
        flag_values=flags,
    )
    absl_flags.DEFINE_string(
        "frame", None, "For a table: the column of frame numbers or times.", flag_values=flags
    )
    for name, text in (
        ("by", "the columns that tell videos apart. Default: one called video or the like."),
        ("features", "the columns that describe an object. Default: all numeric ones but ids."),
        ("ignore", "columns to leave out."),
    ):
        absl_flags.DEFINE_list(name, None, f"For a table: {text}", flag_values=flags)
    common.define_reading_flags(flags)
    common.define_training_flags(flags)
    absl_flags.DEFINE_enum(
        "preset",
        "default",
        ["default", "small", "faithful", "paper"],
        "The network and optimiser: default learns its own similarity on a CPU; small is handed "
        "the differences, and needs only a few hundred steps; faithful is the paper's network at "
        "its smallest; paper has the published sizes, and needs a GPU. With another --core, or "
        "learned placement, the default is small.",
        flag_values=flags,
    )
    common.define_batch_size_flag(flags)
    absl_flags.DEFINE_enum(
        "placement",
        None,
        ["learned", "counted"],
        "Who puts new objects into free slots: the network, as in the paper, or a running count, "
        "which takes any number. Default: counted, but learned in faithful and paper.",
        flag_values=flags,
    )
    absl_flags.DEFINE_enum(
        "core",
        None,
        ["pairwise", "compact", "recurrent", "small_recurrent", "transformer"],
        "The network. Default: the preset's.",
        flag_values=flags,
    )
    absl_flags.DEFINE_integer(
        "rounds",
        None,
        "Rounds of message passing, or transformer layers. Default: the core's.",
        lower_bound=1,
        flag_values=flags,
    )
    absl_flags.DEFINE_enum(
        "dataset", "room/spaced", ["room/spaced", "room/crowded"], "The rooms.", flag_values=flags
    )
    common.define_noise_flag(flags, 0.1)
    absl_flags.DEFINE_enum(
        "noise_on", "both", ["both", "after"], "Which lists get noise.", flag_values=flags
    )
    for name, other, verb in (("max_add", "max_drop", "added"), ("max_drop", "max_add", "dropped")):
        absl_flags.DEFINE_integer(
            name,
            None,
            f"The most objects {verb} in a pair. Default: 0 if --{other} is given, else any mix.",
            lower_bound=0,
            upper_bound=8,
            flag_values=flags,
        )


def run(flags: absl_flags.FlagValues) -> None:
    """Runs the command."""
    on_rooms = flags.data is None
    unused = _FOR_DATA if on_rooms else _FOR_ROOMS
    if given := [name for name in unused if flags[name].value != flags[name].default]:
        why = "needs --data" if on_rooms else "is for the generated rooms. Leave it out with --data"
        raise ValueError(f"--{given[0]} {why}.")
    if on_rooms:
        _run_on_rooms(flags)
    else:
        _run_on_data(flags)


def _run_on_rooms(flags: absl_flags.FlagValues) -> None:
    needs_another_core = flags.core not in (None, "pairwise") or flags.placement == "learned"
    if needs_another_core and not flags["preset"].present:
        flags["preset"].value = "small"  # The default's optimiser is tuned to its own core.
    with common.open_run("aligner", flags, _FOR_DATA) as folder:
        from ..aligner import program, training

        setting = training.Setting(**common.settings(flags, _FOR_DATA))
        program.run(setting, folder, data_dir=flags.data_dir, strategy=flags.strategy)


def _run_on_data(flags: absl_flags.FlagValues) -> None:
    from alignnet_io.slots import read_videos

    videos = read_videos(flags.data, **{name: flags[name].value for name in _ROLES})
    with common.open_run("aligner", flags, _FOR_ROOMS) as folder:
        from ..aligner import sequences

        sequences.run(
            videos,
            folder,
            steps=flags.steps,
            batch_size=flags.batch_size,
            rounds=flags.rounds,
            seed=flags.seed,
            strategy=flags.strategy,
        )
