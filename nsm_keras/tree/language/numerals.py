"""The value of a number in digits or in English words, in TensorFlow ops alone."""

import tensorflow as tf

from alignnet_io.scenes.parses import MULTIPLIERS, NUMERALS

NO_NUMBER = -1.0
DIGITS = r"[0-9]+"
_THOUSAND = 1000  # A multiplier this large closes a group of digits.


def word_values(words: tf.Tensor) -> tf.Tensor:
    """The value of each word alone: 12 for "12", "twelve" and "dozen", or else `NO_NUMBER`."""
    values = NUMERALS | MULTIPLIERS
    spelled = tf.where(words[..., None] == list(values), list(map(float, values.values())), -1.0)
    is_digits = tf.strings.regex_full_match(words, DIGITS)
    written = tf.strings.to_number(tf.where(is_digits, tf.strings.substr(words, 0, 30), "0"))
    return tf.where(is_digits, written, tf.reduce_max(spelled, axis=-1))


def phrase_values(phrases: tf.Tensor) -> tf.Tensor:
    """[phrases] 206 for "two hundred six", or `NO_NUMBER` if a phrase holds any other word."""
    words = tf.strings.split(phrases).to_tensor()
    words = tf.pad(words, [[0, 0], [0, 1]], constant_values="")  # A fold needs something to fold.
    values = tf.where(words == "", 0.0, word_values(words))
    multiplies = tf.reduce_any(words[..., None] == list(MULTIPLIERS), axis=-1)

    def read_word(
        sums: tuple[tf.Tensor, tf.Tensor], word: tuple[tf.Tensor, tf.Tensor]
    ) -> tuple[tf.Tensor, tf.Tensor]:
        (thousands, group), (value, is_multiplier) = sums, word
        group = tf.where(is_multiplier, tf.maximum(group, 1.0) * value, group + value)
        closes = is_multiplier & (value >= _THOUSAND)
        return tf.where(closes, thousands + group, thousands), tf.where(closes, 0.0, group)

    zeros = tf.zeros_like(values[:, 0])
    columns = tf.transpose(values), tf.transpose(multiplies)
    thousands, group = tf.foldl(read_word, columns, (zeros, zeros))
    is_number = tf.reduce_all(values >= 0, axis=1) & (phrases != "")
    return tf.where(is_number, thousands + group, NO_NUMBER)
