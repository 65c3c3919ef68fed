"""The coefficients that turn the vision models' scores into a graph's probabilities.

The defaults are where training starts. `learning/recipe.py` makes the ones that are shipped.
"""

import functools
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_io.keras import coefficients
from alignnet_io.keras.coefficients import Value, random_matrix, vector
from alignnet_vision.labels import Labels
from alignnet_vision.regions import SIGLIP_SCALE, Scores
from nsm_keras.photos.alphabet import KINDS, RELATIONS

SHIPPED = Path(__file__).parent / "pretrained" / "calibration.npz"
BUCKETS = 2**16
_PRESENCE_FEATURES, _PRESENCE_UNITS = 14, 16
_TEXT_WIDTH, _NAME_UNITS, _LAYOUT_FEATURES, _PAIR_UNITS, _HIDDEN_UNITS = 768, 12, 22, 64, 48
_OWL_WIDTH, _PIXEL_FEATURES, _BASIC_COLORS = 512, 11, 11
_NAME_FEATURES = len(KINDS) + _NAME_UNITS


def _zeros(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)


class Calibration(NamedTuple):
    """Each is a weight in a logit, unless its comment says otherwise.

    A vector has a weight for each feature in the function that reads it.
    """

    by_key: Value = _zeros(BUCKETS)  # What `of` reads: corrections for single words.
    # log(1 + the training photos whose questions have a word). It is counted, and has no gradient.
    mentions: Value = _zeros(BUCKETS)
    # The mean embeddings in the training photos, which `usual` reads. They have no gradient either.
    usual_proposal: Value = _zeros(_OWL_WIDTH)
    usual_region: Value = _zeros(_TEXT_WIDTH)
    usual_image: Value = _zeros(_TEXT_WIDTH)

    # Names. OWL-ViT's logit has the weight 1.
    name_scores: Value = vector(1.1, 0.3, -0.25, 0.2, 0, 0, 0)
    name_priors: Value = vector(1.2, 1.2, 1.6, -1.2, 0.5)  # For `PRIORS`, and for `mentions`.
    name_classes: Value = vector(2.5, -0.5, -0.7)
    name_sharpness: Value = 0.9  # The logarithm of a factor.
    presence: Value = vector(1.6, 0, 0.2, 0, 0.5, 3.0, -1.5, -1.5, -1.0, -0.5, 0, 0, 0.8, 0)
    presence_hidden: Value = random_matrix(_PRESENCE_FEATURES, _PRESENCE_UNITS)
    presence_output: Value = _zeros(_PRESENCE_UNITS)
    presence_bias: Value = 0.6
    people: Value = vector(1.5, 2.5, 1.0)  # Whether a person is a man, a woman, a boy or a girl.
    place_presence: Value = -0.23  # The logit that the photo as a whole is an object, its place.
    place_scores: Value = vector(0.77, 0.5, 0.3, 0)
    sport_presence: Value = vector(0.8, 1.0)

    # Attributes. Each vector is for OWL-ViT, SigLIP's region, SigLIP's image, the usual values of
    # `words/attributes.txt`, those of `words/typical.txt`, `Alphabet.kinship`, `mentions`, and
    # the first three's `usual` scores.
    color_scores: Value = vector(1.8, 1.0, 0.0, 1.5, 0.8, 2.3, 0.1, 0, 0, 0)
    attribute_scores: Value = vector(0.83, 1.1, 0.0, 0.9, 1.95, 2.3, 0.1, 0, 0, 0)
    activity_image: Value = 1.0  # What somebody does also shows in the photo as a whole.
    happy_smile: Value = 0.4  # The log-odds that a happy person smiles.
    scene_scores: Value = vector(1.0, 1.0, 0)
    centring: Value = vector(0.47, 0.38)  # The shares of a value's mean that are taken off.
    size_area: Value = 0.81  # Of the logarithm of the area, in "large".
    size_extent: Value = 0.44  # Of that of a side, in "tall", "wide" and "long".
    rival_values: Value = 0.4  # Of the logarithm of the number of a row's values, in a membership.
    attribute_bias: Value = -0.17  # In the same.
    spare_scores: Value = vector(
        0.13, 0.18, 0.1, 0.1, -0.18
    )  # For an attribute that is of no type.
    color_pixels: Value = 0.54
    color_gains: Value = vector(-0.17, 1.2)  # The logarithms of factors: brightness and chroma.
    pixel_colors: Value = _zeros(_PIXEL_FEATURES, _BASIC_COLORS)  # What a pixel is called.
    pixel_weights: Value = vector(0, 0, -0.5, 0, 0, 0)  # Which pixels of a box show its object.

    # Relations: a network from two boxes and their names to `RELATIONS`, and to none.
    name_projection: Value = random_matrix(_TEXT_WIDTH, _NAME_UNITS)
    of_source: Value = random_matrix(_NAME_FEATURES, _PAIR_UNITS)
    of_target: Value = random_matrix(_NAME_FEATURES, _PAIR_UNITS, 0.9)[::-1]
    of_layout: Value = random_matrix(_LAYOUT_FEATURES, _PAIR_UNITS)
    pair_hidden: Value = random_matrix(_PAIR_UNITS + 1, _HIDDEN_UNITS)
    pair_output: Value = random_matrix(_HIDDEN_UNITS + 1, len(RELATIONS) + 1)
    # People state few of the relations that hold. These are the logarithm of how many more do,
    # and how much a likelier source takes from the others.
    relation_gains: Value = _zeros(len(RELATIONS)) + 1.5
    relation_rivalry: Value = _zeros(len(RELATIONS)) - 1.0

    def of(self, topic: str, words: Iterable[str]) -> tf.Tensor:
        """[words] the correction for each word in one topic, such as "name"."""
        return tf.gather(self.by_key, buckets(topic, tuple(words)))

    def mentions_of(self, words: Iterable[str]) -> tf.Tensor:
        """[words] see `mentions`."""
        return tf.stop_gradient(tf.gather(self.mentions, buckets("", tuple(words))))

    def usual(self, labels: Labels) -> Scores:
        """[1, labels] the mean scores in the training photos. Some words score high everywhere."""
        texts = labels.owl, SIGLIP_SCALE * labels.siglip, SIGLIP_SCALE * labels.siglip
        pairs = zip(texts, (self.usual_proposal, self.usual_region, self.usual_image), strict=True)
        return Scores(*(tf.stop_gradient(tf.linalg.matvec(*pair))[None] for pair in pairs))


@functools.lru_cache(maxsize=128)
def buckets(topic: str, words: tuple[str, ...]) -> np.ndarray:
    """[words] each one's place in a table. Any word has one, so the tables fit any alphabet."""
    keys = (f"{topic}:{word}".encode(errors="replace") for word in words)
    return np.array([zlib.crc32(key) % BUCKETS for key in keys], np.int32)


@functools.cache
def shipped() -> Calibration:
    """The coefficients that ship with the package."""
    return coefficients.read(Calibration, SHIPPED)
