"""Confines the answers of a question that comes with choices to those."""

from collections.abc import Callable

import tensorflow as tf

from nsm_keras.data import text
from nsm_keras.trace import UNKNOWN
from nsm_keras.tree.language import numerals
from nsm_keras.tree.language.trees import CANDIDATES, may_occur
from nsm_keras.tree.machine.readouts.table import Candidates
from nsm_keras.tree.machine.reasoning import Reasoning
from nsm_keras.tree.machine.sets import TINY
from nsm_keras.tree.machine.verdict import Verdict, vote

_CONTAINED = 0.5  # How far "left" speaks for "up and to the left", and the reverse.
_TOLERANCE = 0.2  # A time or a speed speaks for a choice that differs by about this share.
_NEAREST, _ANY = 1e-3, 1e-6  # What is left for the nearest number, and for any choice at all.
_FIGURE = r"^[^0-9]*([0-9]+(?:\.[0-9]+)?).*$"


Synonyms = Callable[[tf.Tensor], tf.Tensor]  # Gives each of some phrases its first synonym.


def choose(
    reasoning: Reasoning, free: Verdict, choices: tf.Tensor, usual_words: Synonyms
) -> Verdict:
    """The verdict among `choices` [batch, choices], given the free one. A row of "" has none.

    The confidence falls by as much as the choice has less of the vote than the free answer had.
    """
    has_choices = tf.reduce_any(choices != "", axis=1)
    if not may_occur(has_choices):
        return free
    chosen = vote(reasoning._replace(candidates=_among(reasoning.candidates, choices, usual_words)))
    kept = tf.minimum(chosen.probability / (vote(reasoning).probability + TINY), 1.0)
    return free._replace(
        guess=tf.where(has_choices, chosen.guess, free.guess),
        text=tf.where(
            has_choices & (free.text == free.guess) & (free.text != UNKNOWN),
            chosen.guess,
            free.text,
        ),
        confidence=free.confidence * tf.where(has_choices, kept, 1.0),
    )


def _among(candidates: Candidates, choices: tf.Tensor, usual_words: Synonyms) -> Candidates:
    """Passes each answer's probability on to the choices that say the same. The rest is lost."""
    choices = tf.repeat(tf.pad(choices, [[0, 0], [0, 1]], constant_values=""), CANDIDATES, axis=0)
    (ours, our_values), (theirs, their_values) = (
        _meanings(texts, usual_words) for texts in (candidates.texts[:, :, None], choices[:, None])
    )
    are_numbers = (our_values >= 0) & (their_values >= 0)
    error = tf.abs(our_values - their_values)
    is_measure = tf.strings.regex_full_match(candidates.texts, ".* .*")[:, :, None]
    relative = tf.math.divide_no_nan(error, _TOLERANCE * tf.maximum(our_values, their_values))
    close = tf.where(is_measure, tf.exp(-(relative**2)), tf.cast(error == 0, tf.float32))
    alike = tf.where(ours == theirs, 1.0, _CONTAINED * _overlaps(ours, theirs))
    agreement = tf.where(are_numbers, close + _NEAREST / (1 + error), alike) + _ANY
    chances = tf.einsum("ta,tac->tc", candidates.probabilities, agreement) + _ANY
    chances = tf.where(choices == "", 0.0, chances)
    chances /= tf.maximum(tf.reduce_sum(chances, axis=1, keepdims=True), 1.0)
    return candidates._replace(texts=choices, probabilities=chances)


def _meanings(texts: tf.Tensor, usual_words: Synonyms) -> tuple[tf.Tensor, tf.Tensor]:
    """For texts of any shape: their usual words, and the number that each holds, or else -1."""
    distinct, places = tf.unique(tf.reshape(texts, [-1]))
    plain = tf.strings.regex_replace(text.normalize(distinct), r"^(the|an?|to the) ", "")
    has_figure = tf.strings.regex_full_match(distinct, _FIGURE)
    figures = tf.where(has_figure, tf.strings.regex_replace(distinct, _FIGURE, r"\1"), "0")
    figures = tf.strings.to_number(tf.strings.substr(figures, 0, 30))
    values = tf.where(has_figure, figures, numerals.phrase_values(plain))
    is_one_word = ~tf.strings.regex_full_match(plain, ".* .*")
    words = tf.where(is_one_word, usual_words(plain), plain)
    places = tf.reshape(places, tf.shape(texts))
    return tf.gather(words, places), tf.gather(values, places)


def _overlaps(ours: tf.Tensor, theirs: tf.Tensor) -> tf.Tensor:
    """1 where one text is the first or the last words of the other."""
    shape = tf.broadcast_dynamic_shape(tf.shape(ours), tf.shape(theirs))
    ours, theirs = (tf.broadcast_to(" " + x + " ", shape) for x in (ours, theirs))
    length = tf.minimum(tf.strings.length(ours), tf.strings.length(theirs))
    starts, ends = (
        tf.strings.substr(ours, at, length) == tf.strings.substr(theirs, at, length)
        for at in (0 * length, -length)
    )
    return tf.cast(starts | ends, tf.float32)
