"""The flags that every training command takes."""

from typing import Any

from absl import flags as absl_flags

from ..run_folder import RunFolder

# These say where and how a run is carried out, not what it computes, so a run may be resumed
# with other values.
_NOT_SETTINGS = ("output_dir", "data_dir", "overwrite", "strategy")


def define_training_flags(flags: absl_flags.FlagValues) -> None:
    """Adds --output_dir, --data_dir, --steps, --seed, --strategy and --overwrite."""
    absl_flags.DEFINE_string(
        "output_dir", None, "The run folder. Default: a new one under runs/.", flag_values=flags
    )
    define_data_and_steps_flags(flags)
    absl_flags.DEFINE_integer(
        "seed",
        0,
        "Seeds the weights and the order of the data.",
        lower_bound=0,
        upper_bound=2**31 - 1,
        flag_values=flags,
    )
    absl_flags.DEFINE_enum(
        "strategy",
        "auto",
        ["auto", "one_device", "mirrored"],
        "The tf.distribute strategy; auto takes every visible GPU.",
        flag_values=flags,
    )
    absl_flags.DEFINE_bool(
        "overwrite", False, "Replace the run that --output_dir holds.", flag_values=flags
    )


def define_data_and_steps_flags(flags: absl_flags.FlagValues) -> None:
    """Adds --data_dir and --steps."""
    absl_flags.DEFINE_string(
        "data_dir",
        None,
        "Where TFDS keeps datasets. Default: $TFDS_DATA_DIR or ~/tensorflow_datasets.",
        flag_values=flags,
    )
    absl_flags.DEFINE_integer(
        "steps", None, "Training steps. Default: the preset's.", lower_bound=1, flag_values=flags
    )


def define_preset_flag(flags: absl_flags.FlagValues) -> None:
    """Adds --preset."""
    absl_flags.DEFINE_enum(
        "preset",
        "small",
        ["small", "paper"],
        "Sizes and optimiser: small is for a CPU; paper has the published ones, and needs a GPU.",
        flag_values=flags,
    )


def define_noise_flag(flags: absl_flags.FlagValues, default: float) -> None:
    """Adds --noise."""
    absl_flags.DEFINE_float(
        "noise", default, "Half the width of the uniform noise on each feature.", flag_values=flags
    )
    absl_flags.register_validator(
        "noise", lambda noise: 0 <= noise <= 1, "It must be from 0 to 1.", flag_values=flags
    )


def settings(flags: absl_flags.FlagValues) -> dict[str, Any]:
    """The values of the flags that decide a run's result."""
    return {k: v for k, v in flags.flag_values_dict().items() if k not in _NOT_SETTINGS}


def open_run(name: str, flags: absl_flags.FlagValues) -> RunFolder:
    """The run folder that the flags ask for. Use it in a `with` statement."""
    return RunFolder.open(
        name, settings(flags), output_dir=flags.output_dir, overwrite=flags.overwrite
    )
