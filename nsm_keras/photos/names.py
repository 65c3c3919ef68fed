"""Gives each object, and the place that the photo shows, the probability of each name."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_io.keras.coefficients import network, weighed
from alignnet_vision.boxes import areas, ioa
from alignnet_vision.regions import Regions, Scores
from nsm_keras.photos.alphabet import KINDS, PEOPLE, PRIORS, Alphabet
from nsm_keras.photos.calibration import Calibration

_TYPICAL_AREA = 0.05  # Of a box, as a fraction of the photo.
_SIGLIP_UNIT = 5.0  # SigLIP's logits spread this many times as far as OWL-ViT's.
_RIVALRY_GAP = 5.0  # The lead of an object's best name from which more of it counts less.
_NO_PLACE = -1e4  # The logit of a name that is no place's.
_SURE = 12  # DETR's probability to this power is a half at about 0.95.


class Names(NamedTuple):
    """What each box shows.

    Attributes:
        presence: [objects] the probability that it is one whole object, which no other box is.
        kinds: [objects, names] the distribution over that object's names.
    """

    presence: tf.Tensor
    kinds: tf.Tensor

    @property
    def probabilities(self) -> tf.Tensor:
        """[objects, names] that a box shows an object of that name."""
        return self.presence[:, None] * self.kinds


def of_objects(
    scores: Scores, regions: Regions, alphabet: Alphabet, c: Calibration, with_detr: bool = True
) -> Names:
    """Weighs the three models' scores. Without DETR, all names count as beyond its classes."""
    classes = regions.classes * with_detr
    is_known = alphabet.classes.max(axis=1) * with_detr
    seen = _open_logits(scores, alphabet, c)
    by_detr = tf.matmul(classes, alphabet.classes, transpose_b=True)
    is_unseen = is_known * (1 - tf.reduce_max(by_detr, axis=0))
    logits = seen + weighed(c.name_classes, by_detr, is_known * (1 - by_detr), is_unseen)
    # The lag levels off, so that a box keeps a trace of names that are far behind its best.
    lag = tf.math.log1p((tf.reduce_max(logits, axis=1, keepdims=True) - logits) / _RIVALRY_GAP)
    kinds = tf.nn.softmax(-tf.exp(c.name_sharpness) * _RIVALRY_GAP * lag)

    def expected(values: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(kinds * values, axis=1)

    best, found = expected(seen), tf.reduce_max(classes, axis=1)
    features = [
        best / 2,
        expected(_centred(scores.image)) / 2,
        tf.math.log(areas(regions.boxes) / _TYPICAL_AREA) / 2,
        expected(_centred(scores.region)) / 2,
        found,
        found**_SURE,
        expected(is_known) * (1 - found),
        *_duplication(tf.stop_gradient(kinds), best + 4 * found**_SURE, regions.boxes, alphabet),
        expected(tf.reduce_max(seen, axis=0) - seen) / 2,
        *tf.unstack(kinds @ alphabet.name_priors, len(PRIORS), axis=1),
    ]
    logit = network(tf.stack(features, 1), c.presence, c.presence_hidden, c.presence_output)
    return Names(tf.sigmoid(logit + c.presence_bias), kinds)


def of_people(scores: Scores, alphabet: Alphabet, c: Calibration) -> tf.Tensor:
    """[objects, `PEOPLE`] a distribution for each object, were it a person. A skier is also one."""
    places = [alphabet.names.words.index(word) for word in PEOPLE]
    owl, region, image = (tf.gather(x, places, axis=1) for x in scores)
    logits = weighed(c.people, owl, region / _SIGLIP_UNIT, image / _SIGLIP_UNIT)
    return tf.nn.softmax(logits + c.of("people", PEOPLE))


def of_place(scores: Scores, alphabet: Alphabet, c: Calibration) -> tf.Tensor:
    """[1, names] a distribution over the places that the photo may show, such as "kitchen"."""
    words, is_usual = alphabet.names.words, alphabet.name_priors.max(axis=1)
    usual = c.usual(alphabet.names).image / 2
    logits = weighed(c.place_scores, scores.image, c.mentions_of(words), is_usual, usual)
    return tf.nn.softmax(
        logits + c.of("place", words) + _NO_PLACE * (1 - alphabet.members("place"))
    )


def _open_logits(scores: Scores, alphabet: Alphabet, c: Calibration) -> tf.Tensor:
    """[objects, names] by OWL-ViT, by SigLIP, and by how often people use each name."""
    words, owl = alphabet.names.words, scores.owl
    mean = tf.reduce_mean(owl, 0) - tf.reduce_mean(owl)
    behind = owl - tf.reduce_max(owl, 0)
    # Each kind of object may trust these more, or less: the whole photo tells an umpire from a man.
    own = tf.stack([c.of(f"name weight {i}", KINDS) for i in range(c.name_scores.shape[0])])
    weights = c.name_scores[:, None] + tf.matmul(own / 2, alphabet.kinds, transpose_b=True)
    usual = [x - tf.reduce_mean(x) for x in c.usual(alphabet.names)]
    usual = [usual[0], usual[1] / _SIGLIP_UNIT, usual[2] / _SIGLIP_UNIT]
    logits = weighed(weights, _centred(scores.region), _centred(scores.image), mean, behind, *usual)
    # A name of the user's counts as one that questions often have.
    mentions = tf.maximum(c.mentions_of(words), 2 * np.float32(np.isin(words, alphabet.added)))
    priors = weighed(c.name_priors, *alphabet.name_priors.T, mentions / 2 - 1)
    return owl + logits + priors + c.of("name", words) / 2


def _centred(siglip: tf.Tensor) -> tf.Tensor:
    """[rows, names] how far each name leads the mean, less as much as the best one usually does."""
    return (siglip - tf.reduce_mean(siglip, axis=1, keepdims=True)) / _SIGLIP_UNIT - 1.5


def _duplication(
    kinds: tf.Tensor, sureness: tf.Tensor, boxes: tf.Tensor, alphabet: Alphabet
) -> list[tf.Tensor]:
    """[objects] how far each lies in a surer one of its name; and how far it holds one."""
    kinds = tf.math.l2_normalize(tf.concat([kinds, kinds @ alphabet.classes], 1), 1)
    is_surer = sureness[:, None] < sureness
    rivals = tf.where(is_surer, tf.matmul(kinds, kinds, transpose_b=True), 0.0)
    inside = ioa(boxes, boxes)
    return [tf.reduce_max(rivals * x**2, axis=1) for x in (inside, tf.transpose(inside))]
