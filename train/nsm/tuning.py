"""Trains the shipped model, or one that began as it, further on a dataset."""

import functools
import itertools
import random
from collections.abc import Sequence

import tf_keras as keras

import nsm_keras as nsm
from tfds_builders.grammar import sampling

from .. import fit, strategy
from ..run_folder import RunFolder
from .training import Setting, accuracy

_REHEARSED = 40_000  # The most questions of the grammar that are mixed in.
_WATCHED = 256  # About this many validation questions are scored for the log.


def train(
    setting: Setting,
    examples: Sequence[nsm.Example],
    validation: Sequence[nsm.Example],
    ontology: nsm.Ontology,
    folder: RunFolder,
    *,
    strategy_name: str,
) -> nsm.TreeStateMachine:
    """As `training.train`."""
    start = nsm.pretrained() if setting.start_from == "pretrained" else nsm.load(setting.start_from)
    if not isinstance(start, nsm.TreeStateMachine):
        raise ValueError(
            f"--start_from={setting.start_from} was trained from scratch, and knows only its own "
            "words. Name a model that started from the shipped one."
        )
    steps, rate = setting.tuning_schedule(len(examples))
    with strategy.choose(strategy_name, setting.batch_size).scope():
        keras.utils.set_random_seed(setting.seed)
        model = start.adapted(examples, ontology)
        schedule = fit.warmup_cosine(rate, steps)
        model.compile(keras.optimizers.legacy.Adam(schedule, beta_2=0.99, global_clipnorm=2.0))
    folder.record(steps=steps, learning_rate=rate, parameters=model.count_params())
    # Another seed than any that `alignnet pretrain nsm` takes, so that the questions are new.
    parses = sampling.draw(random.Random(f"rehearsal {setting.seed}"))
    rehearsal = list(itertools.islice(parses, min(_REHEARSED, steps * setting.batch_size)))
    batches = nsm.TreeBatches(examples, rehearsal)
    watched = validation[:: max(1, len(validation) // _WATCHED)]
    fit.fit(
        model,
        lambda done: batches.shuffled(setting.batch_size, seed=setting.seed, start=done),
        steps=steps,
        checkpoints=folder.checkpoints,
        tensorboard=folder.tensorboard,
        validate=functools.partial(accuracy, model, watched) if watched else None,
    )
    return model
