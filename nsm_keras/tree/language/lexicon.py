"""Places any phrase or label in the thesaurus: by its words, or else by its neighbours."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.parses import PROPERTIES
from alignnet_io.scenes.thesaurus import KINDS, Thesaurus
from nsm_keras.data import text
from nsm_keras.data.text import first_found, stem
from nsm_keras.tree.language import numerals, spelling
from nsm_keras.tree.language.spelling import WordVectors

NAME, ATTRIBUTE, RELATION = range(len(KINDS))
MAX_LABEL_WORDS = 6  # Of a longer label, the last are read.
_NEIGHBOURS = 6  # The entries that vote on the meaning of an unknown text.
_NEIGHBOUR_SHARPNESS = 15.0  # A neighbour's vote is exp(this * cosine).
_TRIGRAM_BUCKETS = 512
_LONGEST_KEY = 32


class Words(NamedTuple):
    """A batch of questions, looked up. Each field starts [batch, words].

    Attributes:
        words: With typing slips mended; "" is padding.
        vectors: Unit vectors, or zeros for an unknown word.
        listed: Whether the thesaurus has the word, alone or with its neighbours.
    """

    words: tf.Tensor
    vectors: tf.Tensor
    listed: tf.Tensor


class Meanings(NamedTuple):
    """What is known of some texts. Every field's first axis is the texts.

    Attributes:
        kinds: A place in `KINDS`.
        key: The stems without spaces, the same for "side walk" and "sidewalks".
        typed_key: The same, before slips were mended.
        stems: [texts, words] a hash of each word's stem, last word first; 0 is padding.
        vectors: [texts, 3, width] of the whole text, of its last word and of its first.
        trigrams: [texts, buckets] a unit vector of the key's runs of three letters.
        senses: [texts, concepts] what it may mean.
        implied: [texts, concepts] what holds of whatever has it as a label.
        reverse: [texts, concepts] what holds in the other direction, for a relation.
        types: [texts, properties] the properties that it is a value of.
        topics: [texts, properties] those that it says something of, as "man" does of gender.
            "any" stands for an attribute of none of the others.
        synonyms: A string that its synonyms share.
        evidence: [texts, 5] whether the thesaurus has it, or has its last words; the cosine of
            its nearest entry; whether it has a vector; whether it has several words.
    """

    kinds: tf.Tensor
    key: tf.Tensor
    typed_key: tf.Tensor
    stems: tf.Tensor
    vectors: tf.Tensor
    trigrams: tf.Tensor
    senses: tf.Tensor
    implied: tf.Tensor
    reverse: tf.Tensor
    types: tf.Tensor
    topics: tf.Tensor
    synonyms: tf.Tensor
    evidence: tf.Tensor


class Lexicon(tf.Module):
    """A thesaurus as tensors. An entry is one of its (kind, word) pairs."""

    def __init__(self, thesaurus: Thesaurus, vectors: WordVectors) -> None:
        super().__init__()
        self.thesaurus, self._vectors = thesaurus, vectors
        self._concepts = len(thesaurus.concepts)
        entries = list(thesaurus.senses)
        self._kinds = tf.constant([KINDS.index(kind) for kind, _ in entries])
        texts = tf.constant([word for _, word in entries])
        words = _content_words(texts)
        # The words of all entries in one list, each with the place of its entry.
        ids = vectors.spell(words, mend=False).ids
        self._word_ids, self._word_entries = ids[ids >= 0], tf.where(ids >= 0)[:, 0]
        keys = [_keys(form, self._kinds)[:, 0] for form in (_stems(words, self._kinds), words)]
        # A text as it is spelled comes before another's stem: "glasses" is not "glass".
        places = range(len(entries))
        self._entries = text.table(
            {k: e for row in keys for k, e in zip(row.numpy(), places, strict=True)}
        )
        self._first_words = tf.constant([concept.words[0] for concept in thesaurus.concepts])
        self._senses = self._padded([thesaurus.senses[entry] for entry in entries])
        self._implied = self._padded([thesaurus.implied(*entry) for entry in entries])
        self._reverse = self._padded([thesaurus.implied_in_reverse(*entry) for entry in entries])
        self._types = _marked([thesaurus.types(*entry) for entry in entries])
        self._topics = _marked([_topics(thesaurus, *entry) for entry in entries])
        self._runs = _kinds_by_stems(texts, self._kinds)

    def look_up(self, typed: tf.Tensor) -> Words:
        """What the reader takes of [batch, words], where "" is padding.

        Numbers are endless, so one in digits that has no vector borrows that of "9".
        """
        borrows = tf.strings.regex_full_match(typed, numerals.DIGITS) & ~self._vectors.has(typed)
        words, ids = self._vectors.spell(tf.where(borrows, "9", typed))
        words = tf.where(borrows, typed, words)
        return Words(words, self._vectors(ids), self._listed(words))

    def usual_words(self, phrases: tf.Tensor, kinds: tf.Tensor) -> tf.Tensor:
        """[phrases] the first synonym of each that the thesaurus has. Others stay as they are."""
        words, _ = self._vectors.spell(_content_words(text.normalize(phrases)))
        entry, _ = self._find(words, _stems(words, kinds), kinds)
        concept = tf.gather(self._senses[:, 0], tf.maximum(entry, 0))
        return tf.where(entry >= 0, tf.gather(self._first_words, concept), phrases)

    def _listed(self, words: tf.Tensor) -> tf.Tensor:
        """Whether runs of words around each of [batch, words] are entries: [batch, words, 12].

        For each kind: the word alone, with the one before, with the next, and with both.
        """
        word = stem(words)
        padded = tf.pad(word, [[0, 0], [1, 1]], constant_values="")
        before, after = padded[:, :-2] + " ", " " + padded[:, 2:]
        runs = tf.stack([word, before + word, word + after, before + word + after], axis=2)
        masks = tf.maximum(self._runs.lookup(runs), 0)
        bits = [masks // (1 << kind) % 2 for kind in range(len(KINDS))]
        return tf.cast(tf.concat(bits, axis=2), tf.float32)

    def __call__(
        self, texts: tf.Tensor, kinds: tf.Tensor, *, mend: bool, hidden: tf.Tensor | None = None
    ) -> Meanings:
        """Looks up [texts] of the given kinds.

        Args:
            texts: Raw strings.
            kinds: Places in `KINDS`.
            mend: Whether typing slips are mended.
            hidden: For training: which texts are treated as if the thesaurus lacked them.
        """
        typed = _content_words(text.normalize(texts))
        words, ids = self._vectors.spell(typed, mend)
        stems, is_word = _stems(words, kinds), tf.not_equal(words, "")
        vectors = self._vectors(ids)
        last = tf.maximum(tf.reduce_sum(tf.cast(is_word, tf.int32), axis=1) - 1, 0)
        whole = tf.math.l2_normalize(tf.reduce_sum(vectors, axis=1), -1)
        has_vector = tf.reduce_any(ids >= 0, axis=1)

        exact, ending = self._find(words, stems, kinds)
        if hidden is not None:
            exact = tf.where(hidden, -1, exact)
        entry = tf.where(exact >= 0, exact, ending)
        nearness, neighbours = self._nearest(whole, kinds, tf.where(entry < 0), hidden)
        votes = tf.nn.softmax(_NEIGHBOUR_SHARPNESS * nearness) * _real(has_vector)[:, None]
        is_placed = entry[:, None] >= 0
        neighbours = tf.where(is_placed, entry[:, None], neighbours)
        votes = tf.where(is_placed, tf.one_hot(0, tf.shape(votes)[1]), votes)

        key = _joined(stems)
        sense = tf.strings.as_string(tf.gather(self._senses[:, 0], tf.maximum(exact, 0)))
        nearest = tf.where(entry >= 0, 1.0, nearness[:, 0])
        evidence = [exact >= 0, (exact < 0) & (ending >= 0), nearest, has_vector, last > 0]
        hashes = tf.strings.to_hash_bucket_fast(spelling.verb_stem(words), 1 << 62) + 1
        return Meanings(
            kinds=kinds,
            key=key,
            typed_key=_joined(_stems(typed, kinds)),
            stems=tf.where(is_word, hashes, tf.zeros_like(hashes)),
            vectors=tf.stack([whole, vectors[:, 0], tf.gather(vectors, last, batch_dims=1)], 1),
            trigrams=_trigrams(key),
            senses=self._voted(self._senses, neighbours, votes),
            implied=self._voted(self._implied, neighbours, votes),
            reverse=self._voted(self._reverse, neighbours, votes),
            types=tf.einsum("tn,tnp->tp", votes, tf.gather(self._types, neighbours)),
            topics=tf.einsum("tn,tnp->tp", votes, tf.gather(self._topics, neighbours)),
            synonyms=tf.where(exact >= 0, "#" + sense, key),
            evidence=tf.stack([_real(column) for column in evidence], axis=1),
        )

    def _find(
        self, words: tf.Tensor, stems: tf.Tensor, kinds: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[texts] the entry of each whole text, and that of its longest ending; or -1."""
        # A word that is known only as a name may stand as an attribute, and the reverse.
        other = tf.where(kinds == RELATION, RELATION, NAME + ATTRIBUTE - kinds)
        tries = [_keys(form, kind) for kind in (kinds, other) for form in (words, stems)]
        found = first_found(self._entries.lookup(tf.stack(tries, axis=2)))
        return found[:, 0], first_found(found[:, 1:])

    def _nearest(
        self, vectors: tf.Tensor, kinds: tf.Tensor, rows: tf.Tensor, hidden: tf.Tensor | None
    ) -> list[tf.Tensor]:
        """The cosines and places [texts, neighbours] of the nearest entries, for `rows` alone."""
        sums = tf.math.unsorted_segment_sum(
            self._vectors(self._word_ids), self._word_entries, len(self._kinds)
        )
        entries = tf.math.l2_normalize(sums, -1)
        cosines = tf.matmul(tf.gather_nd(vectors, rows), entries, transpose_b=True)
        cosines = tf.where(tf.gather(kinds, rows) == self._kinds, cosines, -1.0)
        if hidden is not None:
            cosines = tf.where(tf.gather(hidden, rows) & (cosines > 0.999), -1.0, cosines)
        count = min(_NEIGHBOURS, len(self._kinds))
        shape = [tf.size(kinds, tf.int64), count]
        return [tf.scatter_nd(rows, found, shape) for found in tf.math.top_k(cosines, count)]

    def _padded(self, rows: Sequence[Collection[int]]) -> tf.Tensor:
        """Rows of concepts, padded with one past the last."""
        padded = np.full([len(rows), max(1, *map(len, rows))], self._concepts, np.int32)
        for row, concepts in zip(padded, rows, strict=True):
            row[: len(concepts)] = sorted(concepts)
        return tf.constant(padded)

    def _voted(self, rows: tf.Tensor, neighbours: tf.Tensor, votes: tf.Tensor) -> tf.Tensor:
        """The votes that each concept gets from the rows of the neighbours: [texts, concepts]."""
        texts, size = tf.shape(votes)[0], self._concepts + 1
        places = tf.gather(rows, neighbours) + size * tf.range(texts)[:, None, None]
        votes = tf.broadcast_to(votes[:, :, None], tf.shape(places))
        totals = tf.math.unsorted_segment_sum(votes, places, texts * size)
        return tf.reshape(totals, [-1, size])[:, :-1]


def _topics(thesaurus: Thesaurus, kind: str, word: str) -> set[str]:
    """The properties of all that an entry implies. See `Meanings`."""
    implied = (thesaurus.concepts[place] for place in thesaurus.implied(kind, word))
    topics = {name for concept in implied for name in concept.types if name in PROPERTIES}
    return topics or ({"any"} if kind == "attribute" else set())


def _marked(rows: Sequence[Collection[str]]) -> tf.Tensor:
    """[rows, properties] 1 where a row has that property."""
    marks = np.zeros([len(rows), len(PROPERTIES)], np.float32)
    for marked, names in zip(marks, rows, strict=True):
        marked[[PROPERTIES.index(name) for name in names if name in PROPERTIES]] = 1
    return tf.constant(marks)


def _kinds_by_stems(texts: tf.Tensor, kinds: tf.Tensor) -> tf.lookup.StaticHashTable:
    """Maps an entry's stems, parted by spaces, to a bit for each kind that has such an entry."""
    spaced = tf.strings.reduce_join(stem(tf.strings.split(texts).to_tensor()), 1, separator=" ")
    bits: dict[bytes, int] = {}
    for stems, kind in zip(tf.strings.strip(spaced).numpy(), kinds.numpy(), strict=True):
        bits[stems] = bits.get(stems, 0) | 1 << int(kind)
    return text.table(bits)


def _real(values: tf.Tensor) -> tf.Tensor:
    return tf.cast(values, tf.float32)


def _content_words(texts: tf.Tensor) -> tf.Tensor:
    """[texts, MAX_LABEL_WORDS], last word first, without "the", "of" and their like."""
    content = tf.strings.strip(tf.strings.regex_replace(texts, r"\b(the|an?|of|to)\b", ""))
    words = tf.strings.split(tf.where(content == "", texts, content))
    return tf.reverse(words, [1]).to_tensor(shape=[None, MAX_LABEL_WORDS])


def _stems(words: tf.Tensor, kinds: tf.Tensor) -> tf.Tensor:
    return tf.where(kinds[:, None] == RELATION, spelling.verb_stem(words), stem(words))


def _joined(words: tf.Tensor) -> tf.Tensor:
    return tf.strings.reduce_join(words[:, ::-1], axis=1)


def _keys(words: tf.Tensor, kinds: tf.Tensor) -> tf.Tensor:
    """The keys of a text, and of its last three, two and one words: [texts, 4]."""
    endings = [_joined(words[:, :count]) for count in (MAX_LABEL_WORDS, 3, 2, 1)]
    keys = tf.strings.as_string(kinds)[:, None] + tf.stack(endings, axis=1)
    is_shorter = tf.not_equal(tf.gather(words, [0, 3, 2, 1], axis=1), "")
    return tf.where(is_shorter, keys, "")


def _trigrams(keys: tf.Tensor) -> tf.Tensor:
    letters = tf.strings.bytes_split("<" + keys + ">")[:, :_LONGEST_KEY]
    buckets = tf.strings.to_hash_bucket_fast(tf.strings.ngrams(letters, 3), _TRIGRAM_BUCKETS)
    counts = tf.reduce_sum(tf.one_hot(buckets.to_tensor(-1), _TRIGRAM_BUCKETS), axis=1)
    return tf.math.l2_normalize(counts, -1)
