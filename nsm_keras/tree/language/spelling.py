"""From text to words, their stems and their vectors, in TensorFlow ops alone."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from nsm_keras.data.text import PLURAL_ENDINGS, first_found, stem, table
from nsm_keras.keras2 import Layer

PAUSE = ","
_LONGEST_WORD = 20  # In letters. Slips are not looked for further in.
_SHORTEST_SLIP = 3  # A shorter word is one slip away from too many others.
_SHORTEST_ENDING = 4  # "armchair" borrows the vector of "chair", but "wombat" not that of "bat".
_SYMBOLS = r"\p{Sm}\p{So}\p{Sc}%"
_SPLITTING = (
    *[(r"([0-9]),([0-9]{3})\b", r"\1\2")] * 2,  # "1,000,000" is one number.
    (r"([0-9])\.([0-9])", r"\1point\2"),  # So is "2.5", though it is none that can be read.
    (r"[,;:.?!\x{3002}\x{FF0C}\x{FF1F}]", PAUSE),
    (rf"[^\p{{L}}\p{{M}}\p{{N}}{_SYMBOLS}{PAUSE}]+", " "),
    (rf"[{_SYMBOLS}]", r" \0 "),
    (rf"^[ {PAUSE}]+|[ {PAUSE}]+$", ""),
    (rf"{PAUSE}[ {PAUSE}]*", f" {PAUSE} "),
)
_VERB_ENDINGS = (
    (r"^(...+?)(?:ing|ed|e)$", r"\1"),
    (r"(t)t$|(n)n$|(p)p$|(m)m$|(g)g$", r"\1\2\3\4\5"),
)


def split_question(questions: tf.Tensor) -> tf.RaggedTensor:
    """Splits [batch] strings into [batch, (words)], in lower case.

    Punctuation between words becomes `PAUSE`. A symbol, such as ">" or an emoji, is a word, so
    that none is lost unnoticed.
    """
    questions = tf.strings.unicode_transcode(questions, "UTF-8", "UTF-8")
    questions = tf.strings.lower(questions, encoding="utf-8")
    for pattern, rewrite in _SPLITTING:
        questions = tf.strings.regex_replace(questions, pattern, rewrite)
    return tf.strings.split(questions)


def verb_stem(words: tf.Tensor) -> tf.Tensor:
    """Gives the regular forms of a verb the same string."""
    return stem(words, (*PLURAL_ENDINGS, *_VERB_ENDINGS))


class Spelled(NamedTuple):
    """Words, looked up. Both fields have their shape.

    Attributes:
        words: Each word, with a typing slip mended.
        ids: The row of its vector, or -1.
    """

    words: tf.Tensor
    ids: tf.Tensor


class WordVectors(Layer):
    """A fixed table of word vectors, in 8 bits, that also finds plurals, slips and compounds."""

    def __init__(
        self, *, words: Sequence[str], width: int, common: Iterable[str] = (), **kwargs: Any
    ) -> None:
        """`common` has the words that a slip may be mended into, the likeliest first."""
        super().__init__(**kwargs)
        self.vectors = self.add_weight(
            "vectors", [len(words), width], tf.int8, "zeros", trainable=False
        )
        ids = {word: place for place, word in enumerate(words)}
        self._words, self._ids = tf.constant(list(words)), table(ids)
        targets = [word for word in dict.fromkeys(common) if word in ids][::-1]
        shortened = {w[:i] + w[i + 1 :]: ids[w] for w in targets for i in range(len(w))}
        swapped = {
            w[:i] + w[i + 1] + w[i] + w[i + 2 :]: ids[w] for w in targets for i in range(len(w) - 1)
        }
        self._slips = table(shortened | swapped)
        self._common = table({word: ids[word] for word in targets})

    def has(self, words: tf.Tensor) -> tf.Tensor:
        """Whether each word, as it is spelled, has a vector."""
        return self._ids.lookup(words) >= 0

    def spell(self, words: tf.Tensor, mend: bool = True) -> Spelled:
        """Looks up normalised words of any shape. `mend` says whether slips are looked for."""
        distinct, places = tf.unique(tf.reshape(words, [-1]))
        ids = first_found(self._ids.lookup(tf.stack([distinct, stem(distinct)], axis=1)))
        length = tf.strings.length(distinct)
        cuts = tf.minimum(tf.range(_LONGEST_WORD)[None], length[:, None])
        tiled = tf.broadcast_to(distinct[:, None], tf.shape(cuts))
        rests = tf.strings.substr(tiled, cuts, tf.fill(tf.shape(cuts), _LONGEST_WORD))
        if mend:
            starts = tf.strings.substr(tiled, tf.zeros_like(cuts), cuts)
            shortened = starts[:, :-1] + rests[:, 1:]
            # A letter left out or two swapped; then a letter added; then one mistyped.
            tries = [self._slips.lookup(distinct)[:, None], self._common.lookup(shortened)]
            mistyped = self._slips.lookup(shortened)
            tries.append(tf.where(length[:, None] > _SHORTEST_ENDING, mistyped, -1))
            meant = first_found(tf.concat(tries, axis=1))
            is_slip = (ids < 0) & (meant >= 0) & (length >= _SHORTEST_SLIP)
            ids = tf.where(is_slip, meant, ids)
            distinct = tf.where(is_slip, tf.gather(self._words, tf.maximum(meant, 0)), distinct)
        is_long = length[:, None] - cuts >= _SHORTEST_ENDING
        ids = tf.where(ids < 0, first_found(tf.where(is_long, self._common.lookup(rests), -1)), ids)
        places = tf.reshape(places, tf.shape(words))
        return Spelled(
            *(tf.ensure_shape(tf.gather(x, places), words.shape) for x in (distinct, ids))
        )

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        """The unit vector of each id, or zeros for -1: [..., width]."""
        vectors = tf.cast(tf.gather(self.vectors, tf.maximum(ids, 0)), tf.float32)
        return tf.math.l2_normalize(vectors, -1) * tf.cast(ids >= 0, tf.float32)[..., None]
