"""Train AlignNet-RN to answer questions about episodes, test it and export it.

It trains an aligner, freezes it, writes each episode of episodic sort-of-CLEVR to memory, and
trains a relation network on the memories. --steps is the relation network's.
"""

from absl import flags as absl_flags

from ..episodic import DATASETS
from . import common


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    common.define_training_flags(flags)
    common.define_preset_flag(flags)
    common.define_batch_size_flag(flags)
    absl_flags.DEFINE_enum(
        "dataset", DATASETS[0], DATASETS, "The episodes: noise 0 or 0.1.", flag_values=flags
    )
    absl_flags.DEFINE_bool(
        "baselines",
        True,
        "Also train relation networks on a perfect memory, on all observations and on the last. "
        "--nobaselines takes less than half the time.",
        flag_values=flags,
    )


def run(flags: absl_flags.FlagValues) -> None:
    """Runs the command."""
    with common.open_run("episodic_qa", flags) as folder:
        from ..episodic import program, training

        setting = training.Setting(**common.settings(flags))
        results = program.run(setting, folder, data_dir=flags.data_dir, strategy=flags.strategy)
        print(f"\n{program.report(results)}\n\nRun folder: {folder.path}")
