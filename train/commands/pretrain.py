"""Remake the shipped state machine, which reads everyday English, from the built-in grammar.

From scratch, it downloads the sentence encoder all-MiniLM-L6-v2 (91 MB), unless --encoder names a
copy. With --start_from, it teaches a trained model what the grammar and the machine have gained.
"""

import random

from absl import flags as absl_flags

from alignnet_io.files import store


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    for name, text in (
        ("output", "The folder for the model, which --model and --start_from take."),
        ("encoder", "A folder with the encoder's vocab.txt and model.safetensors."),
        ("start_from", '"pretrained", or the folder of a model that this command made.'),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    absl_flags.mark_flag_as_required("output", flag_values=flags)
    for name, default, least, text in (
        (
            "steps",
            None,
            1,
            "The reader's training steps. Default: 7,000, or 2,000 with --start_from.",
        ),
        ("seed", 0, 0, "Seeds the weights and the questions."),
    ):
        absl_flags.DEFINE_integer(name, default, text, least, 2**31 - 1, flag_values=flags)
    absl_flags.DEFINE_bool("overwrite", False, "Replace a model in --output.", flag_values=flags)


def run(flags: absl_flags.FlagValues) -> None:
    """Runs the command."""
    output = store.NSM.reserve(flags.output, overwrite=flags.overwrite, flag="--output")
    if flags.start_from is not None and flags.encoder is not None:
        raise ValueError("--start_from keeps its own word vectors. Drop --encoder.")

    import nsm_keras as nsm
    from nsm_keras.tree.pretraining import recipe
    from tfds_builders.grammar import sampling
    from tfds_builders.grammar.everyday import everyday

    from ..nsm.training import read_start

    model = recipe.pretrain(
        everyday().thesaurus,
        sampling.draw(random.Random(flags.seed)),
        start=None if flags.start_from is None else read_start(flags.start_from),
        steps=flags.steps,
        seed=flags.seed,
        encoder=flags.encoder,
    )
    nsm.save(model, output, overwrite=flags.overwrite)
    print(f"Model: {output}")
