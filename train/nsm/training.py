"""The settings of a training, and the training itself."""

import dataclasses
import functools
import random
import sys
from collections.abc import Sequence

import tf_keras as keras

import nsm_keras as nsm
from nsm_keras.evaluation import BASELINE
from nsm_keras.model import PRESETS
from nsm_keras.photos.learning.model import PhotoStateMachine
from nsm_keras.training import default_schedule
from tfds_builders.grammar import sampling
from tfds_builders.scene_qa.splits import Split

from .. import fit, strategy
from ..run_folder import RunFolder

# The most steps that `small` takes on the generated datasets, which are easier.
_GENERATED_STEPS = {"gqa_style": 4000, "room_qa": 2000}
_WATCHED = 256  # About this many validation questions are scored for the log.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Setting:
    """The flags of `alignnet train nsm` that decide the result. None means the preset's value."""

    dataset: str
    source_dir: str | None
    train_size: int | None
    ontology: str | None
    word_vectors: str | None
    preset: str
    machine: str
    decoder: str | None
    reasoning_steps: int | None
    tagger: bool
    program_supervision: bool
    baseline: bool
    steps: int | None
    batch_size: int
    learning_rate: float | None
    seed: int
    scenes: str | None = None
    questions: str | None = None
    start_from: str = "scratch"
    images: str | None = None
    names: list[str] | None = None
    weights: str | None = None
    readout: str | None = None
    enrich: bool | None = None

    @property
    def planned_steps(self) -> int | None:
        """Those of --steps or of the dataset. None leaves them to the trainer."""
        most = _GENERATED_STEPS.get(self.dataset.partition("/")[0])
        if self.steps or not most or self.start_from != "scratch" or self.preset != "small":
            return self.steps
        return min(most, default_schedule(self.machine)[0])

    def for_baseline(self) -> "Setting":
        """That of the question-only model which is scored beside this one."""
        usual = default_schedule(BASELINE)[0]
        return dataclasses.replace(
            self,
            machine=BASELINE,
            start_from="scratch",
            preset="small",
            decoder=None,
            readout=None,
            enrich=None,
            word_vectors=None,
            tagger=True,
            program_supervision=False,
            steps=min(self.planned_steps or usual, usual),
            learning_rate=None,
        )


def train(
    setting: Setting,
    training: Split,
    validation: Split,
    ontology: nsm.Ontology,
    folder: RunFolder,
    *,
    strategy_name: str,
    part: str = "",
) -> nsm.StateMachine:
    """Trains a model, going on from the folder's last checkpoint.

    `validation` is only logged. `part` names a model other than the run's own, whose checkpoints
    and logs are kept apart.
    """
    examples, is_tree = nsm.Example.from_pairs(training), setting.machine == "tree"
    is_new = setting.start_from == "scratch"
    start = None if is_new else read_start(setting.start_from, setting.machine)
    with strategy.choose(strategy_name, setting.batch_size).scope():
        keras.utils.set_random_seed(setting.seed)
        if isinstance(start, nsm.TreeStateMachine) and setting.images is not None:
            start = PhotoStateMachine.of(start)
        model = (
            start.adapted(examples, ontology)
            if start is not None
            else _new(setting, examples, ontology)
        )
    trainer = nsm.Trainer(
        model,
        examples,
        preset=setting.preset,
        programs=setting.program_supervision,
        # Another seed than any that `alignnet pretrain nsm` takes, so that the questions are new.
        rehearsal=sampling.draw(
            random.Random(f"rehearsal {setting.seed}"),
            time_share=sampling.TIME_SHARE,
            casual_share=sampling.CASUAL_SHARE,
        )
        if is_tree
        else (),
        batch_size=setting.batch_size,
        steps=setting.planned_steps,
        learning_rate=setting.learning_rate,
        seed=setting.seed,
    )
    if not part:
        sizes = {k: v for k, v in model.get_config().items() if not isinstance(v, dict | list)}
        schedule = {"steps": trainer.steps, "learning_rate": trainer.learning_rate}
        folder.record(model=sizes, parameters=model.count_params(), **schedule)
    watched = validation[:: max(1, len(validation) // _WATCHED)]
    fit.fit(
        model,
        trainer.batches,
        steps=trainer.steps,
        checkpoints=folder.checkpoints / part,
        tensorboard=folder.tensorboard / part,
        label=part or "training",
        validate=functools.partial(_accuracy, model, watched) if watched else None,
    )
    return model


def _accuracy(model: nsm.StateMachine, pairs: Split) -> dict[str, float]:
    return {"accuracy": nsm.evaluate(model, pairs)["accuracy"] or 0.0}


def read_start(start_from: str, machine: str) -> nsm.StateMachine:
    """The model that --start_from names."""
    start = nsm.pretrained(machine) if start_from == "pretrained" else nsm.load(start_from)
    if not start.is_pretrained:
        raise ValueError(
            f"--start_from={start_from} was trained from scratch, and knows only its own words. "
            "Name a model that started from the shipped one."
        )
    if start.machine != machine:
        raise ValueError(f"--start_from={start_from} needs --machine={start.machine}.")
    return start


def _new(
    setting: Setting, examples: Sequence[nsm.Example], ontology: nsm.Ontology
) -> nsm.NeuralStateMachine:
    enrich = (
        PRESETS[setting.preset].get("enrich", True) if setting.enrich is None else setting.enrich
    )
    vocabulary = nsm.Vocabulary.from_examples(
        examples, nsm.Ontology.built_in() | ontology, enrich and setting.machine == "published"
    )
    vectors = {}
    if setting.word_vectors is not None:
        vectors = nsm.read_word_vectors(setting.word_vectors, vocabulary.words)
        print(
            f"{len(vectors)} of {len(vocabulary.words) - 2} words have a vector.", file=sys.stderr
        )
    given = {
        "machine": setting.machine,
        "decoder": setting.decoder,
        "steps": setting.reasoning_steps,
        "tagger": setting.tagger,
        "readout": setting.readout,
        "enrich": setting.enrich,
        "width": next(map(len, vectors.values()), None),
    }
    arguments = {name: value for name, value in given.items() if value is not None}
    model = nsm.NeuralStateMachine.from_preset(setting.preset, vocabulary=vocabulary, **arguments)
    if vectors:
        model.start_from(vectors)
    return model
