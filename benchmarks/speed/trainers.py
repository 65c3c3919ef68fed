"""How long each trainer waits for its input, and whether new sizes make TensorFlow trace again."""

from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf

import nsm_keras as nsm
import tf_alignnet as an
from tf_alignnet.keras2 import keras
from tf_alignnet.learning.pairs import training_batches
from train.aligner import rooms
from train.episodic import episodes, training

from .timing import Line, seconds

_BATCH = 64
_STEPS_A_CALL = 32


def waiting(
    sets: rooms.Sets, examples: Sequence[nsm.Example], data_dir: str | None
) -> Iterator[Line]:
    """One line for each trainer, with its default preset."""
    preset = an.PRESETS["default"]
    corruption = an.Corruption(close_calls=preset.close_calls)
    aligner = an.AlignNet.from_preset()
    aligner.adapt([corruption(sets.train[:1000], seed=(0, 0))])
    pairs = training_batches(sets.train, corruption, batch_size=preset.batch_size, seed=0)
    yield _waiting("aligner", aligner, pairs)

    split, setting = (
        episodes.load("episodic_sort_of_clevr/clean", data_dir)[0]["test"],
        training.Setting(),
    )
    memories = episodes.memory(split, episodes.true_ids(split), average=True)
    questions = training.question_batches(setting, memories, split, start=setting.schedule[0])
    yield _waiting("episodic_qa", training.new_network(setting, split, "one_device"), questions)

    machine = nsm.NeuralStateMachine(vocabulary=nsm.Vocabulary.from_examples(examples))
    machine.compile(keras.optimizers.legacy.Adam())
    yield _waiting("nsm", machine, nsm.Batches(examples, machine.vocabulary).shuffled(_BATCH))


def _waiting(name: str, model: keras.Model, batches: tf.data.Dataset) -> Line:
    """Times the wait inside the step itself, from asking for a batch to having it."""
    iterator = iter(batches)

    @tf.function(autograph=False)
    def step() -> tuple[tf.Tensor, tf.Tensor]:
        asked = tf.timestamp()
        with tf.control_dependencies([asked]):
            batch = next(iterator)
        with tf.control_dependencies(tf.nest.flatten(batch)):
            return tf.timestamp() - asked, model.train_step(batch)["loss"]

    waits: list[float] = []
    step()
    [whole] = seconds(lambda: waits.extend(step()[0].numpy() for _ in range(_STEPS_A_CALL)))
    share = float(np.mean(waits[_STEPS_A_CALL:]) / (whole / _STEPS_A_CALL))
    detail = f"{1000 * whole / _STEPS_A_CALL:.1f} ms a step"
    return Line(
        f"waiting for input / step, in `{name}`", f"{share:.1%}", "< 10%", share < 0.1, detail
    )


def retracing(examples: Sequence[nsm.Example]) -> Line:
    """Counts the runs of each model's Python code, which happen only in a trace."""
    traces = []

    def count(owner: object, name: str = "call") -> None:
        original = getattr(owner, name)

        def call(*args: object) -> object:
            traces.append(name)
            return original(*args)

        setattr(owner, name, call)

    aligner = an.AlignNet(features=6)
    memory = an.ObjectMemory(aligner, capacity=64)
    machine = nsm.NeuralStateMachine(vocabulary=nsm.Vocabulary.from_examples(examples))
    count(aligner.encoder)
    count(machine.tagger)

    counts = []
    for size in (1, 2, 5, 9):
        objects = np.random.default_rng(size).random((size, size + 1, 6))
        aligner.align(objects, objects[:, 1:])
        memory.update(objects[0])
        scenes = [example.scene for example in examples[-size:]]
        machine.predict_answers(scenes, ["What is it?" * size] * size)
        counts.append(len(traces))
    again = counts[-1] - counts[0]
    detail = f"{counts[0]} first traces"
    return Line(
        "new traces for new batch, set and question sizes", str(again), "0", not again, detail
    )
