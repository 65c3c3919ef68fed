"""Gives each object, and the photo as a whole, the probability of each attribute.

The values in one row of `words/attributes.txt`, such as the colours, are of one type, and compete.
"""

import numpy as np
import tensorflow as tf

from alignnet_io.keras.coefficients import weighed
from alignnet_vision.boxes import sizes
from alignnet_vision.labels import Labels
from alignnet_vision.regions import SIGLIP_SCALE, Regions, Scores
from nsm_keras.photos.alphabet import KINDS, SCENE, Alphabet, attribute_rows
from nsm_keras.photos.calibration import Calibration, buckets
from nsm_keras.photos.colors import color_logits
from nsm_keras.photos.names import Names

_KINSHIP_SCALE = 10.0  # Brings a cosine to about the size of a logit.
_SIGLIP_UNIT = 2.0
_TYPICAL_SIDE = 0.25  # Of a box, as a fraction of the photo.


def of_objects(
    scores: Scores, regions: Regions, named: Names, alphabet: Alphabet, c: Calibration
) -> tf.Tensor:
    """[objects, attributes], given that each object is there."""
    words, is_color = np.array(alphabet.attributes.words), _is_in_row_of("white")
    kinds, usual = named.kinds, c.usual(alphabet.attributes)
    features = [
        _centred(scores.owl, c.centring[0]),
        _centred(scores.region, c.centring[1]) / _SIGLIP_UNIT,
        scores.image / _SIGLIP_UNIT,
        _is_usual(),
        kinds @ alphabet.typical,
        _KINSHIP_SCALE * (kinds @ alphabet.kinship),
        c.mentions_of(words),
        *(usual.owl, usual.region / _SIGLIP_UNIT, usual.image / _SIGLIP_UNIT),
    ]
    # Each type of attribute may trust each of these more, or less, than the others do.
    own = tf.stack([c.of(f"weight {i}", _row_keys()) for i in range(len(features))])
    weights = tf.where(is_color, c.color_scores[:, None], c.attribute_scores[:, None]) + own / 2
    logits = weighed(weights, *features) + c.of("value", words)
    logits += c.activity_image * _is_in_row_of("surfing") * features[2]
    by_kind = tf.stack([c.of(f"value of {kind}", words) for kind in KINDS])
    logits += (kinds @ alphabet.kinds) @ by_kind
    colors = c.color_pixels * color_logits(regions, named.presence, words[is_color], c)
    logits += tf.pad(colors, [[0, 0], [0, len(words) - is_color.sum()]])
    logits += _size_logits(regions.boxes, words, c)
    chances = _raised(_softmax_within_rows(logits), c)
    # One may smile and do anything else too, so a happy face also speaks for it.
    happy = chances[:, list(words).index("happy"), None]
    chances = tf.maximum(chances, tf.sigmoid(c.happy_smile) * happy * (words == "smiling"))
    holders = np.stack([alphabet.members(row.holders) for row in attribute_rows()], axis=1)
    return chances * tf.gather(kinds @ holders, _types(), axis=1)


def of_scene(scores: Scores, sport: tf.Tensor, alphabet: Alphabet, c: Calibration) -> tf.Tensor:
    """[1, attributes] the weather, the time and so on. `sport` is what `shows_a_sport` gives."""
    logits = weighed(c.scene_scores, scores.image, _is_usual(), c.usual(alphabet.attributes).image)
    chances = _softmax_within_rows(logits + c.of("scene", alphabet.attributes.words))
    # A sunny day is also a clear one.
    chances = tf.where(_is_in_row_of("sunny"), _raised(chances, c), chances)
    has_type = np.array([row.holders == SCENE for row in attribute_rows()], np.float32)
    return chances * has_type[_types()] * tf.where(_is_in_row_of("tennis"), sport, 1.0)


def with_even_weather(
    c: Calibration, image_embeddings: tf.Tensor, alphabet: Alphabet
) -> Calibration:
    """Takes off each weather's mean score in these photos, as SigLIP leans to some of the words."""
    is_weather, by_key = _is_in_row_of("sunny"), np.array(c.by_key)
    means = (
        SIGLIP_SCALE * alphabet.attributes.siglip[is_weather] @ np.mean(image_embeddings, axis=0)
    )
    by_key[buckets("scene", alphabet.attributes.words)[is_weather]] = means.mean() - means
    return c._replace(by_key=by_key)


def shows_a_sport(scores: Scores, name_scores: Scores, c: Calibration) -> tf.Tensor:
    """The probability that the photo does: a sport then fits it about as well as any name."""
    best = tf.reduce_max(tf.gather(scores.image[0], np.flatnonzero(_is_in_row_of("tennis"))))
    return tf.sigmoid(weighed(c.sport_presence, best - tf.reduce_max(name_scores.image), 1.0))


def untyped(regions: Regions, labels: Labels, c: Calibration) -> tf.Tensor:
    """[objects, labels] for attributes that are in no row.

    Each object is measured against the others, and against those of the training photos.
    """
    scores, usual = regions.score(labels), c.usual(labels)
    siglip = _centred(scores.region), scores.region - usual.region, scores.image - usual.image
    features = _centred(scores.owl), *(x / _SIGLIP_UNIT for x in siglip), 1.0
    return tf.sigmoid(weighed(c.spare_scores, *features))


def _centred(scores: tf.Tensor, share: tf.Tensor | float = 1.0) -> tf.Tensor:
    """[objects, labels], less a share of each label's mean over the objects."""
    return scores - share * tf.reduce_mean(scores, 0)


def _size_logits(boxes: tf.Tensor, words: np.ndarray, c: Calibration) -> tf.Tensor:
    """[objects, words] from the logarithms of the box's sides, and 0 for a word of no size."""
    width, height = tf.unstack(tf.math.log(sizes(boxes) / _TYPICAL_SIDE), axis=1)
    measures = {
        "large": c.size_area * (width + height),
        "tall": c.size_extent * height,
        "wide": c.size_extent * width,
        "long": c.size_extent * tf.maximum(width, height),
    }
    return sum(measure[:, None] * (words == word) for word, measure in measures.items())


def _raised(chances: tf.Tensor, c: Calibration) -> tf.Tensor:
    """Raises the odds, as an object may have two colours.

    They are multiplied by exp(attribute_bias) (values of the type / 2) ** rival_values.
    """
    rivals = np.log(np.bincount(_types())[_types()] / 2, dtype=np.float32)
    gain = tf.exp(c.attribute_bias + c.rival_values * rivals + c.of("gain", _row_keys()))
    return gain * chances / (gain * chances + 1 - chances)


def _softmax_within_rows(logits: tf.Tensor) -> tf.Tensor:
    """[objects, attributes], which sum to 1 over the values of each type."""
    logits, groups, count = tf.transpose(logits), _types(), len(attribute_rows())
    highest = tf.gather(tf.math.unsorted_segment_max(logits, groups, count), groups)
    weights = tf.exp(logits - tf.stop_gradient(highest))
    totals = tf.gather(tf.math.unsorted_segment_sum(weights, groups, count), groups)
    return tf.transpose(weights / totals)


def _types() -> np.ndarray:
    """[attributes] the row of each."""
    lengths = [len(row.values) for row in attribute_rows()]
    return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)


def _row_keys() -> list[str]:
    """[attributes] a text that only the values of one row share."""
    return [f"{row.holders} {row.values[0]}" for row in attribute_rows() for _ in row.values]


def _is_in_row_of(word: str) -> np.ndarray:
    """[attributes] whether each is in the first row that has this value."""
    return _types() == next(i for i, row in enumerate(attribute_rows()) if word in row.values)


def _is_usual() -> np.ndarray:
    return np.array([x in row.usual for row in attribute_rows() for x in row.values], np.float32)
