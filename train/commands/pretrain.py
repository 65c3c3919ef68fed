"""Remake the shipped state machine, which reads everyday English, from the built-in grammar.

It downloads the sentence encoder all-MiniLM-L6-v2 (91 MB), unless --encoder names a copy.
"""

import random
from pathlib import Path

from absl import flags as absl_flags

from alignnet_io.files import store


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    for name, text in (
        ("output", "The folder for the model, which --model and --start_from take."),
        ("encoder", "A folder with the encoder's vocab.txt and model.safetensors."),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    absl_flags.mark_flag_as_required("output", flag_values=flags)
    for name, default, least, text in (
        ("steps", None, 1, "The reader's training steps. Default: the shipped model's."),
        ("seed", 0, 0, "Seeds the weights and the questions."),
    ):
        absl_flags.DEFINE_integer(name, default, text, least, 2**31 - 1, flag_values=flags)
    absl_flags.DEFINE_bool("overwrite", False, "Replace a model in --output.", flag_values=flags)


def run(flags: absl_flags.FlagValues) -> None:
    """Runs the command."""
    output = store.NSM.reserve(flags.output, overwrite=flags.overwrite, flag="--output")

    import nsm_keras as nsm
    from nsm_keras.tree.pretraining import recipe
    from tfds_builders.grammar import sampling
    from tfds_builders.grammar.everyday import everyday

    model = recipe.pretrain(
        everyday().thesaurus,
        sampling.draw(random.Random(flags.seed)),
        steps=flags.steps or recipe.READER_STEPS,
        seed=flags.seed,
        encoder=flags.encoder and Path(flags.encoder).expanduser(),
    )
    nsm.save(model, output, overwrite=flags.overwrite)
    print(f"Model: {output}")
