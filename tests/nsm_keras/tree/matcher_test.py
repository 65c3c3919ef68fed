"""The shipped matcher. Neither the thesaurus nor a cosine alone gives all of these."""

import pytest
import tensorflow as tf

from nsm_keras.tree.language.lexicon import ATTRIBUTE, NAME, RELATION

# A phrase, a label, their kind, and whether the phrase holds of the label and of its converse.
PAIRS = [
    ("sofa", "couch", NAME, True, False),
    ("furniture", "couch", NAME, True, False),
    ("dog", "animal", NAME, False, False),
    ("dog", "cat", NAME, False, False),
    ("big", "large", ATTRIBUTE, True, False),
    ("small", "large", ATTRIBUTE, False, False),
    ("black", "white", ATTRIBUTE, False, False),
    ("under", "above", RELATION, False, True),
    ("on", "sitting on", RELATION, True, False),
    # The thesaurus lacks these labels.
    ("zorblats", "zorblat", NAME, True, False),
    ("zorblat", "quixmog", NAME, False, False),
    ("box", "zorblat box", NAME, True, False),
]


@pytest.fixture(scope="module")
def describes(model):
    phrases, labels, kinds = (tf.constant(column) for column in list(zip(*PAIRS, strict=True))[:3])
    return model.match(phrases, kinds, labels, kinds).describes.numpy()


@pytest.mark.parametrize("place", range(len(PAIRS)), ids=[" / ".join(row[:2]) for row in PAIRS])
def test_a_phrase_holds_of_the_labels_that_imply_it(describes, place):
    for chance, holds in zip(describes[place, place], PAIRS[place][3:], strict=True):
        assert chance > 0.8 if holds else chance < 0.4
