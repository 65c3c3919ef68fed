"""Turns text into words. It is all TensorFlow ops, so a served model reads text the same way."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf


def normalize(text: tf.Tensor) -> tf.Tensor:
    """Lowers the case and leaves single spaces between runs of letters and digits."""
    text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")  # Replaces malformed bytes.
    text = tf.strings.lower(text, encoding="utf-8")
    return tf.strings.strip(tf.strings.regex_replace(text, r"[^\p{L}\p{M}\p{N}]+", " "))


def tokenize(text: tf.Tensor) -> tf.RaggedTensor:
    """Splits [batch] strings into [batch, (words)] normalised words."""
    return tf.strings.split(normalize(text))


def join(words: tf.Tensor) -> tf.Tensor:
    """Joins [batch, words] with spaces, and leaves out each ""."""
    return tf.strings.strip(tf.strings.reduce_join(tf.where(words == "", "", words + " "), axis=1))


def table(ids: Mapping[Any, int]) -> tf.lookup.StaticHashTable:
    """Maps strings to ids, and any other string to -1."""
    ids = ids or {"": -1}  # A table cannot be empty.
    keys, values = tf.constant(list(ids)), tf.constant(np.fromiter(ids.values(), np.int32))
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), -1)


def normalize_all(texts: Iterable[str]) -> list[str]:
    """`normalize` for Python strings."""
    encoded = tf.constant([text.encode(errors="replace") for text in texts], tf.string)
    return [text.decode() for text in normalize(encoded).numpy()]
