"""Run the experiments of the AlignNet paper, and write their tables and plots.

Name experiments to run only those. Each distinct model is trained once and kept in --output_dir,
so the command resumes where it stopped. All take about an hour on one core.
"""

from absl import flags as absl_flags

from alignnet_io.files import paths

from ..reproduce import page_files
from ..reproduce.names import NAMES
from . import common

ARGUMENTS = f"[{' '.join(NAMES)}]"


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    absl_flags.DEFINE_string(
        "output_dir", "runs/reproduce", "Holds results.md and the models.", flag_values=flags
    )
    common.define_data_and_steps_flags(flags)
    absl_flags.DEFINE_enum(
        "preset",
        "default",
        ["default", "small", "paper"],
        "The aligner, as in `alignnet train aligner`. paper needs a GPU.",
        flag_values=flags,
    )
    common.define_overwrite_flag(flags)
    absl_flags.DEFINE_integer(
        "seeds",
        None,
        "How many models each setting gets. Default: 3 for the main claims, and 1 elsewhere.",
        lower_bound=1,
        flag_values=flags,
    )
    absl_flags.DEFINE_bool(
        "faithful",
        False,
        "Also train the paper's own network, at its smallest, for Tables 1 to 4 and the memory. "
        "This adds about 40 minutes on one core.",
        flag_values=flags,
    )


def run(flags: absl_flags.FlagValues, names: list[str]) -> None:
    """Runs the command."""
    names = list(dict.fromkeys(name.lower() for name in names))
    for name in names:
        if name not in NAMES:
            raise ValueError(f"No experiment {name!r}. Choose from: {', '.join(NAMES)}.")
    folder = paths.local(flags.output_dir)
    page_files.reserve(folder, names or NAMES, overwrite=flags.overwrite)

    from ..reproduce import program, store

    results = store.Store(folder, flags.preset, flags.steps, flags.data_dir)
    print(f"Page: {program.run(names or NAMES, results, flags.seeds, faithful=flags.faithful)}")
