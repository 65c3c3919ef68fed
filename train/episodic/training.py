"""Trains the two halves of AlignNet-RN."""

import dataclasses
import functools

import tensorflow as tf

import tf_alignnet as an
from tf_alignnet.keras2 import keras
from tf_alignnet.learning.pairs import training_batches
from tf_alignnet.presets import RELATION_PRESETS
from tfds_builders.episodic_sort_of_clevr import world

from .. import fit
from .. import strategy as strategies
from ..run_folder import RunFolder
from .episodes import Episodes, Sets

# Objects differ in colour or scene, so the small aligner needs far less training than on rooms.
_ALIGNER_STEPS = {"small": 500, "paper": an.PRESETS["paper"].steps}

# For this share of its steps, a small network is shown only the scene that the question is about.
# Among all 144 pairs, the few that matter are too faint a signal to start learning from.
_ONE_SCENE = {"small": 0.4, "paper": 0.0}

_BATCHES_AT_ONCE = 16


@dataclasses.dataclass(frozen=True, kw_only=True)
class Setting:
    """Everything that decides a run. The fields are the flags of that name."""

    preset: str = "small"
    dataset: str = "episodic_sort_of_clevr/clean"
    baselines: bool = True
    steps: int | None = None
    batch_size: int | None = None
    seed: int = 0

    @property
    def schedule(self) -> tuple[int, int]:
        """The relation network's steps and batch size."""
        preset = RELATION_PRESETS[self.preset]
        return self.steps or preset.steps, self.batch_size or preset.batch_size


def train_aligner(
    setting: Setting, episodes: Episodes, noise: float, folder: RunFolder, strategy: str
) -> an.AlignNet:
    """An aligner for the episodes' objects, from self-supervised pairs of any mix."""
    steps = _ALIGNER_STEPS[setting.preset]
    steps = min(steps, setting.steps or steps)
    batch_size = setting.batch_size or an.PRESETS[setting.preset].batch_size
    label = episodes.objects.shape[-1] - len(world.FEATURES)
    corruption = an.Corruption(noise=(noise,) * len(world.FEATURES) + (0.0,) * label)

    keras.utils.set_random_seed(setting.seed)
    with strategies.choose(strategy, batch_size).scope():
        model = an.AlignNet.from_preset(setting.preset, steps=steps)
    model.adapt([corruption(episodes.objects, seed=(0, 0))])
    fit.fit(
        model,
        lambda start: training_batches(
            episodes.objects, corruption, batch_size=batch_size, seed=setting.seed, start=start
        ),
        steps=steps,
        checkpoints=folder.checkpoints / "aligner",
        tensorboard=folder.tensorboard / "aligner",
        label="aligner",
    )
    return model


def new_network(setting: Setting, episodes: Episodes, strategy: str) -> an.RelationNetwork:
    """An untrained, compiled relation network."""
    keras.utils.set_random_seed(setting.seed)
    with strategies.choose(strategy, setting.schedule[1]).scope():
        network = an.RelationNetwork.from_preset(
            setting.preset,
            steps=setting.steps,
            features=episodes.objects.shape[-1],
            question_width=episodes.questions.shape[-1],
            answers=len(world.ANSWERS),
        )
    network.adapt(episodes.observations[:, 0], episodes.questions)
    return network


def train_network(
    network: an.RelationNetwork,
    setting: Setting,
    sets: Sets,
    episodes: Episodes,
    folder: RunFolder,
    *,
    label: str,
    validate: fit.Validate,
) -> None:
    """Teaches `network` to answer the episodes' questions from `sets`."""
    name = label.replace(" ", "_")
    fit.fit(
        network,
        functools.partial(question_batches, setting, sets, episodes),
        steps=setting.schedule[0],
        checkpoints=folder.checkpoints / name,
        tensorboard=folder.tensorboard / name,
        label=label,
        validate=validate,
    )


def question_batches(
    setting: Setting, sets: Sets, episodes: Episodes, start: int = 0
) -> tf.data.Dataset:
    """Endless batches of random questions, from batch number `start` on."""
    steps, batch_size = setting.schedule
    easy_steps = int(_ONE_SCENE[setting.preset] * steps)
    all_objects, all_masks = map(tf.constant, sets)
    questions, answers = tf.constant(episodes.questions), tf.constant(episodes.answers)
    scenes = sets.objects.shape[-1] - len(world.FEATURES)

    def chunk(number: tf.Tensor) -> tuple[dict[str, tf.Tensor], tf.Tensor]:
        seed = tf.stack([tf.cast(setting.seed, tf.int64), number])
        draws = tf.random.stateless_uniform(
            [_BATCHES_AT_ONCE * batch_size, 2], seed, 0, 2**31 - 1, tf.int32
        )
        picks = draws % tf.shape(answers)
        objects, mask = tf.gather(all_objects, picks[:, 0]), tf.gather(all_masks, picks[:, 0])
        question = tf.gather_nd(questions, picks)

        in_scene = tf.linalg.matvec(objects[..., -scenes:], question[:, -scenes:]) > 0.5
        mask &= in_scene | (number >= easy_steps // _BATCHES_AT_ONCE)
        counts = tf.cast(mask, tf.int32)
        slots = tf.maximum(tf.reduce_max(tf.reduce_sum(counts, axis=1)), 1)
        shown = tf.argsort(-counts, axis=1)[:, :slots]
        objects, mask = (tf.gather(part, shown, batch_dims=1) for part in (objects, mask))
        inputs = {"objects": objects, "mask": mask, "question": question}
        return inputs, tf.gather_nd(answers, picks)

    chunks = tf.data.Dataset.counter(start // _BATCHES_AT_ONCE).map(chunk)
    batches = chunks.rebatch(batch_size, drop_remainder=True)
    return batches.skip(start % _BATCHES_AT_ONCE).prefetch(_BATCHES_AT_ONCE)
