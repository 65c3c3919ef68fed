"""The encoder and the tagger of an `OpenVocabulary`, which read any word that has a vector."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.thesaurus import KINDS
from nsm_keras.data import text
from nsm_keras.data.requests import Tensors
from nsm_keras.data.text import first_found, stem
from nsm_keras.keras2 import Layer, keras
from nsm_keras.language.concepts import LENGTH, Alphabet, TaggedWords, dense_gradient
from nsm_keras.language.encoder import Encoder, distinct_labels
from nsm_keras.language.open_vocabulary import OpenVocabulary
from nsm_keras.language.vocabulary import END, NAME, RELATION, Vocabulary

LONGEST_PHRASE = 4  # In words.
_SHARPNESS = 2.0  # W starts as this times the identity, as there are thousands of concepts.
_CANDIDATES = (
    6  # The softmax is over this many nearest concepts. The rest would add almost nothing.
)
_LEAST_COSINE = 0.6  # At first, a word that is less like any concept stays as it is.


class OpenEncoder(Encoder):
    """A word's id is `row of its vector * len(vocabulary.words) + its place among those words`.

    The row is that of the longest entry that covers the word, such as "hot dog". Labels that are no
    concept get the ids after the concepts'. These inputs describe them, and are not stored by
    `Batches`: "new_labels" [new], "new_kinds" [new] as places in `KINDS`, "new_rows" [new, words]
    of their words' vectors, and "new_heads" [new], the concept of each one's last word or -1.
    """

    vocabulary: OpenVocabulary

    def __init__(self, vocabulary: OpenVocabulary) -> None:
        super().__init__(vocabulary)
        # A phrase with "the" may have another reading: "on the left of the photo".
        rows = enumerate(vocabulary.entries)
        self._rows = text.table({e: i for i, e in rows if e == "the" or "the" not in e.split()})

    def __call__(self, request: Mapping[str, tf.Tensor]) -> Tensors:
        new, ids, count = [], [], tf.constant(len(self.vocabulary.concepts))
        for kind, table in enumerate(self._label_tables):
            distinct, places = distinct_labels(request[f"{KINDS[kind]}s"])
            known = self._find(table, distinct)
            is_new = (known < 0) & (distinct != "")
            numbers = count + tf.cumsum(tf.cast(is_new, tf.int32), exclusive=True)
            ids.append(tf.gather(tf.where(is_new, numbers, known), places))
            unknown = tf.boolean_mask(distinct, is_new)
            heads = self._find(table, tf.strings.regex_replace(unknown, ".* ", ""))
            new.append((unknown, tf.fill(tf.shape(unknown), kind), heads))
            count += tf.size(unknown)
        texts, kinds, heads = (tf.concat(column, 0) for column in zip(*new, strict=True))
        words = tf.strings.split(texts).to_tensor(shape=[None, 2 * LONGEST_PHRASE])
        rows = tf.maximum(self._find(self._rows, words), 0)
        described = {"new_labels": texts, "new_kinds": kinds, "new_rows": rows, "new_heads": heads}
        asked = {"words": self.words(request["question"]).to_tensor()}
        return asked | self._laid_out(request, *ids) | described

    def words(self, questions: tf.Tensor) -> tf.RaggedTensor:
        words = text.tokenize(questions).to_tensor()
        rows, own = self._rows_of(words), tf.maximum(self._words.lookup(words), 0)
        ids = tf.maximum(rows, 0) * len(self.vocabulary.words) + own
        end = tf.fill([tf.shape(questions)[0], 1], self._end)
        return tf.concat([tf.ragged.boolean_mask(ids, ids > 0), end], axis=1)

    def is_known(self, words: tf.Tensor) -> tf.Tensor:
        return (self._rows_of(words) > 0) | super().is_known(words)

    def labels(self, questions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """[batch, words] the rare words that are no concept's, and the attributes; else ""."""
        words, entries = text.tokenize(questions).to_tensor(), self.vocabulary.entries
        rows = self._rows_of(words)
        texts = tf.gather(tf.constant(entries), tf.maximum(rows, 0))
        names, attributes, relations = (table.lookup(texts) for table in self._label_tables)
        is_other = (names < 0) & (relations < 0)
        is_rare = is_other & (attributes < 0) & (self._words.lookup(words) < 0)
        is_rare &= ~tf.strings.regex_full_match(words, f"{text.OTHER_SCRIPTS}|[0-9]+")
        usual = tf.gather(["", *self.vocabulary.concepts], attributes + 1)
        return tf.where(is_rare, words, ""), tf.where(is_other, usual, "")

    def _rows_of(self, words: tf.Tensor) -> tf.Tensor:
        """[batch, words] the row of the longest entry that covers each word, or -1."""
        count, reach = tf.shape(words)[1], LONGEST_PHRASE - 1
        padded = tf.pad(words, [[0, 0], [reach, reach]], constant_values="")
        runs, covering = padded[:, : count + reach], []
        for length in range(1, LONGEST_PHRASE + 1):
            if length > 1:
                runs += " " + padded[:, length - 1 : count + reach + length - 1]
            rows = self._find(self._rows, runs)
            covering += [rows[:, reach - back : reach - back + count] for back in range(length)]
        return first_found(tf.stack(covering[::-1], axis=2))

    @staticmethod
    def _find(table: tf.lookup.StaticHashTable, texts: tf.Tensor) -> tf.Tensor:
        """The id of each text as it is spelled, or else of its singular."""
        distinct, places = tf.unique(tf.reshape(texts, [-1]))
        ids = first_found(table.lookup(tf.stack([distinct, stem(distinct)], axis=1)))
        return tf.ensure_shape(tf.reshape(tf.gather(ids, places), tf.shape(texts)), texts.shape)


def encoder_for(vocabulary: Vocabulary) -> Encoder:
    """The encoder of either kind of vocabulary."""
    if isinstance(vocabulary, OpenVocabulary):
        return OpenEncoder(vocabulary)
    return Encoder(vocabulary)


@keras.utils.register_keras_serializable("nsm_keras")
class OpenTagger(Layer):
    """As `ConceptTagger`, on fixed vectors, so that a word which training lacks is no worse off.

    A concept's vector is that of its word, or the mean of its words'. The logit of "no concept" is
    a learned constant. Maps an `OpenEncoder`'s ids to `(TaggedWords, Alphabet)`.
    """

    tag = True

    def __init__(
        self, *, vocabulary: OpenVocabulary | Mapping[str, Any], width: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        own = OpenVocabulary.of(vocabulary)
        assert isinstance(own, OpenVocabulary)
        self.vocabulary, self.width = own, width
        shape = [len(own.entries), width]
        self.vectors = self.add_weight("vectors", shape, tf.int8, "zeros", trainable=False)
        self.words = self.add_weight("words", [len(own.words), width], initializer="zeros")
        self.properties = self.add_weight("properties", [len(own.groups), width])
        sharp = keras.initializers.Identity(_SHARPNESS)
        self.similarity = self.add_weight("similarity", [width, width], initializer=sharp)
        bar = keras.initializers.Constant(_SHARPNESS * _LEAST_COSINE * LENGTH**2)
        self.default = self.add_weight("default", [], initializer=bar)
        self._concept_rows, self._row_owners = _rows_of_phrases(own.concepts, own.entries)

    def start_from(self, word_vectors: Mapping[str, np.ndarray]) -> None:
        """Sets the entries' vectors, and starts each property at the mean of its concepts."""
        if not word_vectors:
            return
        blank = np.zeros(self.width)
        table = np.stack([word_vectors.get(entry, blank) for entry in self.vocabulary.entries])
        peaks = np.abs(table).max(axis=1, keepdims=True).clip(1e-9)
        self.vectors.assign(np.round(127 * table / peaks).astype(np.int8))
        groups = self.vocabulary.concept_groups
        self.properties.assign(_rescaled(tf.math.segment_sum(self._concepts(), groups)))
        own = np.stack([word_vectors.get(word, blank) for word in self.vocabulary.words])
        self.words.assign(_rescaled(own.astype(np.float32)) / 2)

    def call(self, words: tf.Tensor) -> tuple[TaggedWords, Alphabet]:
        groups = tf.constant(self.vocabulary.concept_groups)
        alphabet = Alphabet(self._concepts(), dense_gradient(self.properties), groups)
        distinct, places = tf.unique(tf.reshape(words, [-1]))
        rows, own = distinct // len(self.vocabulary.words), distinct % len(self.vocabulary.words)
        vectors = self._embed(rows)
        queries = vectors @ self.similarity
        scores = tf.matmul(tf.stop_gradient(queries), alphabet.concepts, transpose_b=True)
        nearest = tf.math.top_k(scores, min(_CANDIDATES, groups.shape[0])).indices
        candidates = tf.gather(alphabet.concepts, nearest)
        logits = tf.reduce_sum(queries[:, None] * candidates, axis=2)
        tags = tf.nn.softmax(logits)[:, :, None]
        is_concept = tf.sigmoid(tf.reduce_logsumexp(logits, 1, keepdims=True) - self.default)
        content = is_concept * tf.reduce_sum(tags * candidates, 1) + (1 - is_concept) * vectors
        # A rare word is no function word, so it is read as a member of its likeliest groups.
        is_rare = tf.cast(own == 0, tf.float32)[:, None]
        kinds = tf.one_hot(tf.gather(groups, nearest), len(self.vocabulary.groups))
        shares = tf.reduce_sum(tags * kinds, axis=1)
        structure = tf.maximum(is_concept, is_rare) * (shares @ alphabet.properties)
        structure += (1 - is_rare) * tf.gather(dense_gradient(self.words), own)
        places = tf.reshape(places, tf.shape(words))
        real = tf.cast(distinct > 0, tf.float32)[:, None]
        return TaggedWords(places, words > 0, distinct, real * content, real * structure), alphabet

    def with_new_labels(self, alphabet: Alphabet, inputs: Mapping[str, tf.Tensor]) -> Alphabet:
        """The alphabet, then the request's other labels. An attribute takes its nearest's type."""
        vectors = _rescaled(tf.reduce_sum(self._embed(inputs["new_rows"]), axis=1))
        names = list(self.vocabulary.groups)
        attributes = list(self.vocabulary.concept_ids(*self.vocabulary.attribute_types).values())
        likeness = tf.matmul(vectors, tf.gather(alphabet.concepts, attributes), transpose_b=True)
        nearest = tf.gather(tf.gather(alphabet.groups, attributes), tf.argmax(likeness, axis=1))
        groups = tf.gather([names.index(NAME), -1, names.index(RELATION)], inputs["new_kinds"])
        return alphabet._replace(
            concepts=tf.concat([alphabet.concepts, vectors], 0),
            groups=tf.concat([alphabet.groups, tf.where(groups < 0, nearest, groups)], 0),
        )

    def _concepts(self) -> tf.Tensor:
        vectors = self._embed(self._concept_rows)
        count = len(self.vocabulary.concepts)
        return _rescaled(tf.math.unsorted_segment_sum(vectors, self._row_owners, count))

    def _embed(self, rows: tf.Tensor) -> tf.Tensor:
        return _rescaled(tf.cast(tf.gather(self.vectors, rows), tf.float32))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"vocabulary": self.vocabulary.to_dict(), "width": self.width}


def _rows_of_phrases(phrases: Sequence[str], entries: Sequence[str]) -> tuple[np.ndarray, ...]:
    """The rows whose vectors add up to each phrase's, and the phrase of each of these rows."""
    rows = {entry: i for i, entry in enumerate(entries)}
    parts = [[phrase] if phrase in rows else phrase.split() or [END] for phrase in phrases]
    pairs = [(rows.get(part, 0), i) for i, own in enumerate(parts) for part in own]
    return tuple(np.array(pairs, np.int32).T)


def _rescaled(vectors: tf.Tensor) -> tf.Tensor:
    squares = tf.reduce_sum(tf.square(vectors), axis=-1, keepdims=True)
    return vectors * (LENGTH * tf.math.rsqrt(squares + 1e-12))
