"""Remake the shipped weights of a state machine, from the built-in grammar.

For `tree` from scratch, it downloads the sentence encoder all-MiniLM-L6-v2 (91 MB), unless
--encoder names a copy. With --start_from, it teaches a trained model what the grammar and the
machine have gained. `published` takes its word vectors from the shipped `tree`, and with --gqa it
then learns from real photos.
"""

import itertools
import random
from typing import TYPE_CHECKING

from absl import flags as absl_flags

from alignnet_io.files import paths

from . import machines

if TYPE_CHECKING:
    from nsm_keras import StateMachine

_OWN_FLAGS = {"tree": ("encoder", "start_from"), "published": ("gqa", "data_dir")}


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    for name, text in (
        ("output", "The folder for the model, which --model and --start_from take."),
        ("encoder", "A folder with the encoder's vocab.txt and model.safetensors."),
        ("start_from", '"pretrained", or the folder of a model that this command made.'),
        ("gqa", "A folder with testdev_half/ and train_photos/: GQA's photos and questions."),
        ("data_dir", "Where what is detected in the photos is kept. Default: as for `train nsm`."),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    absl_flags.DEFINE_enum("machine", "tree", machines.SHIPPED, "Which one.", flag_values=flags)
    absl_flags.mark_flag_as_required("output", flag_values=flags)
    for name, default, least, text in (
        (
            "steps",
            None,
            1,
            "Training steps. Default: 7,000, or 2,000 with --start_from; 5,000 for published.",
        ),
        ("seed", 0, 0, "Seeds the weights and the questions."),
    ):
        absl_flags.DEFINE_integer(name, default, text, least, 2**31 - 1, flag_values=flags)
    absl_flags.DEFINE_bool("overwrite", False, "Replace a model in --output.", flag_values=flags)


def run(flags: absl_flags.FlagValues) -> None:
    """Runs the command."""
    from alignnet_io.files import store

    output = store.NSM.reserve(flags.output, overwrite=flags.overwrite, flag="--output")
    for machine, names in _OWN_FLAGS.items():
        for name in names:
            if machine != flags.machine and flags[name].value is not None:
                raise ValueError(f"--{name} is for --machine={machine}. Give that, or drop it.")
    if flags.start_from is not None and flags.encoder is not None:
        raise ValueError("--start_from keeps its own word vectors. Drop --encoder.")

    import nsm_keras as nsm

    model = _tree(flags) if flags.machine == "tree" else _published(flags)
    nsm.save(model, output, overwrite=flags.overwrite)
    print(f"Model: {output}")


def _tree(flags: absl_flags.FlagValues) -> "StateMachine":
    from nsm_keras import TreeStateMachine
    from nsm_keras.tree.pretraining import recipe
    from tfds_builders.grammar import sampling
    from tfds_builders.grammar.everyday import everyday

    from ..nsm.training import read_start

    start = None if flags.start_from is None else read_start(flags.start_from, "tree")
    assert isinstance(start, TreeStateMachine | None)
    return recipe.pretrain(
        everyday(casual=True).thesaurus,
        sampling.draw(
            random.Random(flags.seed),
            time_share=sampling.TIME_SHARE,
            casual_share=sampling.CASUAL_SHARE,
        ),
        start=start,
        steps=flags.steps,
        seed=flags.seed,
        encoder=flags.encoder,
    )


def _published(flags: absl_flags.FlagValues) -> "StateMachine":
    import nsm_keras as nsm
    from nsm_keras.photos.detector import SceneDetector
    from nsm_keras.published import recipe

    from ..nsm import lessons, photos

    real = []
    if flags.gqa is not None:
        detector = SceneDetector.load()
        parts = photos.for_pretraining(paths.local(flags.gqa), detector, flags.data_dir)
        for regions, questions, _ in itertools.chain(*parts):
            scene = detector.scene(regions)
            real += [(scene, question) for question in questions]
    steps = flags.steps or recipe.STEPS
    first = lessons.generate(random.Random(flags.seed))
    second = lessons.revision(random.Random(f"revision {flags.seed}"))
    return recipe.pretrain(
        nsm.pretrained("tree"),
        list(itertools.islice(first, steps * recipe.LESSONS_A_STEP)),
        list(itertools.islice(second, steps)),
        nsm.Example.from_pairs(real),
        steps=steps,
        seed=flags.seed,
    )
