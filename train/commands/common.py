"""The flags that several commands take."""

import contextlib
import hashlib
import io
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absl import flags as absl_flags

from alignnet_io.files import outputs
from alignnet_io.files.paths import local

from .. import cluster

if TYPE_CHECKING:
    from ..run_folder import RunFolder

# These say where and how a run is carried out, not what it computes, so a run may be resumed
# with other values.
_NOT_SETTINGS = ("output_dir", "data_dir", "overwrite", "strategy")
_CHECKSUM_DIGITS = 12

PICTURE_FORMATS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
READING_FLAGS = ("header", "decimal", "sheet", "wide")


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
        ["auto", "one_device", "mirrored", "multi_worker"],
        "The tf.distribute strategy; auto takes the cluster of TF_CONFIG, or every visible GPU.",
        flag_values=flags,
    )
    absl_flags.DEFINE_bool(
        "overwrite",
        False,
        "Replace the run that --output_dir holds, once the new one has finished.",
        flag_values=flags,
    )


def define_reading_flags(flags: absl_flags.FlagValues) -> None:
    """Adds the `READING_FLAGS`, which are the options of `TableFile.read`."""
    text = "The names of a table's columns in their order, for text without a header."
    absl_flags.DEFINE_list("header", None, text, flag_values=flags)
    text = "The decimal mark, . or , for numbers such as 1.001 that may be read in two ways."
    absl_flags.DEFINE_string("decimal", None, text, flag_values=flags)
    text = "The sheet of a workbook. Default: each that has a frame column is a recording."
    absl_flags.DEFINE_string("sheet", None, text, flag_values=flags)
    text = "Each row holds several animals, as x1,y1,x2,y2; --nowide if not. Default: by the names."
    absl_flags.DEFINE_bool("wide", None, text, flag_values=flags)


def define_overwrite_flag(flags: absl_flags.FlagValues) -> None:
    """Adds --overwrite to a command that writes single files."""
    absl_flags.DEFINE_bool(
        "overwrite",
        False,
        "Let an output replace a file that exists. An input is never replaced.",
        flag_values=flags,
    )


def define_photo_flags(flags: absl_flags.FlagValues) -> None:
    """Adds --names and --weights to a command that reads photos."""
    absl_flags.DEFINE_list(
        "names",
        None,
        "Names of your own to look for in photos, parted by commas.",
        flag_values=flags,
    )
    absl_flags.DEFINE_string(
        "weights",
        None,
        "A folder that holds owlvit-base-patch32/, siglip-base-patch16-224/ and detr-resnet-50/. "
        "Default: $ALIGNNET_WEIGHTS, or else Hugging Face's, downloaded on first use (1.6 GB).",
        flag_values=flags,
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


def define_batch_size_flag(flags: absl_flags.FlagValues) -> None:
    """Adds --batch_size."""
    absl_flags.DEFINE_integer(
        "batch_size",
        None,
        "Examples a step, over all devices. Default: the preset's.",
        lower_bound=1,
        flag_values=flags,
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


def given(flags: absl_flags.FlagValues, *names: str) -> dict[str, Any]:
    """The values of those of these flags that have one."""
    return {name: flags[name].value for name in names if flags[name].value is not None}


def model_files(model: str | None) -> list[Path]:
    """What no output may replace of the folder that --model names: a run's own files, or all."""
    from .. import run_files

    if model is None:
        return []
    folder = local(model)
    return [folder / name for name in run_files.owned(folder)] or [folder]


def settings(flags: absl_flags.FlagValues, unused: Collection[str] = ()) -> dict[str, Any]:
    """The values of the flags that decide a run's result."""
    return {k: v for k, v in flags.flag_values_dict().items() if k not in (*_NOT_SETTINGS, *unused)}


@contextlib.contextmanager
def open_run(
    name: str, flags: absl_flags.FlagValues, unused: Collection[str] = ()
) -> Iterator["RunFolder"]:
    """The run folder that the flags ask for. In a cluster, only the chief's results are kept.

    The `unused` flags have no part in this run, and are not recorded. Where this resumes a run of
    an earlier release, the flags that were not given take that run's values.
    """
    from ..run_folder import RunFolder, earlier_settings, follow_run

    task = cluster.task(flags.strategy)
    if task and flags.output_dir is None:
        raise ValueError("A cluster needs --output_dir: one folder that every worker can read.")
    if flags.output_dir is not None and not flags.overwrite:
        for key, value in earlier_settings(name, flags.output_dir).items():
            if key in flags and not flags[key].present:
                flags[key].value = value
    identity = settings(flags, unused) | _input_checksums(flags)
    place = {"output_dir": flags.output_dir, "overwrite": flags.overwrite}
    with contextlib.ExitStack() as stack:
        if task is None or task.is_chief:
            folder = stack.enter_context(RunFolder.open(name, identity, **place))
        else:
            folder = stack.enter_context(follow_run(name, identity, **place))
            stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        from .. import strategy

        strategy.start(flags.strategy)
        yield folder


def _input_checksums(flags: absl_flags.FlagValues) -> dict[str, str]:
    """Identifies the files that the flags name, so that no run is resumed on other data."""
    paths = {
        name: Path(value).expanduser()
        for name, value in settings(flags).items()
        if value and flags[name].flag_type() == "string"
    }
    sums = {name: outputs.checksum(path) for name, path in paths.items() if path.is_file()}
    if "data" in paths and paths["data"].is_dir():
        from alignnet_io.tables import list_files

        each = "".join(map(outputs.checksum, list_files(paths["data"])))
        sums["data"] = hashlib.sha256(each.encode()).hexdigest()
    return {f"{name}_checksum": value[:_CHECKSUM_DIGITS] for name, value in sums.items()}
