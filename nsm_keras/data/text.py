"""Turns text into words. It is all TensorFlow ops, so a served model reads text the same way."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

OTHER_SCRIPTS = r".*[^\p{Latin}\p{M}0-9 ].*"  # Matches normalised text that is not all Latin.
PLURAL_ENDINGS = (
    (r"^(..+)ies$", r"\1y"),
    (r"^(.+(?:ch|sh|x|ss|to))es$", r"\1"),
    (r"^(.+[^su])s$", r"\1"),
    (r"^(..+)ie$", r"\1y"),
)
_PLURALS = (  # The first that fits is taken.
    *(("man", "men"), ("person", "people"), ("child", "children"), ("foot", "feet")),
    *(("tooth", "teeth"), ("mouse", "mice"), ("(kni|lea|shel|scar|cal)fe?", r"\1ves")),
    *(("([^aeiou])y", r"\1ies"), ("(ss|us|x|ch|sh|ato)", r"\1es"), ("([^s!])", r"\1s")),
)


def normalize(text: tf.Tensor) -> tf.Tensor:
    """Lowers the case and leaves single spaces between runs of letters and digits."""
    text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")  # Replaces malformed bytes.
    text = tf.strings.lower(text, encoding="utf-8")
    return tf.strings.strip(tf.strings.regex_replace(text, r"[^\p{L}\p{M}\p{N}]+", " "))


def tokenize(text: tf.Tensor) -> tf.RaggedTensor:
    """Splits [batch] strings into [batch, (words)] normalised words."""
    return tf.strings.split(normalize(text))


def stem(words: tf.Tensor, endings: Sequence[tuple[str, str]] = PLURAL_ENDINGS) -> tf.Tensor:
    """Gives a singular and its regular plural the same string."""
    for pattern, rewrite in endings:
        words = tf.strings.regex_replace(words, pattern, rewrite)
    return words


def plural(names: tf.Tensor) -> tf.Tensor:
    """The plural of each. A name that ends in one "s" is taken to be plural already."""
    for pattern, rewrite in _PLURALS:
        names = tf.strings.regex_replace(names, pattern + "$", rewrite + "!")
    return tf.strings.regex_replace(names, "!$", "")


def join(words: tf.Tensor) -> tf.Tensor:
    """Joins [batch, words] with spaces, and leaves out each ""."""
    return tf.strings.strip(tf.strings.reduce_join(tf.where(words == "", "", words + " "), axis=1))


def table(ids: Mapping[Any, int]) -> tf.lookup.StaticHashTable:
    """Maps strings to ids, and any other string to -1."""
    ids = ids or {"": -1}  # A table cannot be empty.
    keys, values = tf.constant(list(ids)), tf.constant(np.fromiter(ids.values(), np.int32))
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), -1)


def first_found(ids: tf.Tensor) -> tf.Tensor:
    """The first id that is not -1 along the last axis, or -1."""
    first = tf.argmax(tf.cast(ids >= 0, tf.int32), axis=-1, output_type=tf.int32)
    return tf.gather(ids, first, batch_dims=ids.shape.rank - 1)


def normalize_all(texts: Iterable[str]) -> list[str]:
    """`normalize` for Python strings."""
    encoded = tf.constant([text.encode(errors="replace") for text in texts], tf.string)
    return [text.decode() for text in normalize(encoded).numpy()]
