"""From a request's strings to a vocabulary's ids.

The axis `facts` holds an object's names, categories and attributes together.
"""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.thesaurus import KINDS
from nsm_keras.data import text
from nsm_keras.data.requests import Tensors, checked_edges
from nsm_keras.language.vocabulary import CATEGORY, END, NAME, Vocabulary

# What `NeuralStateMachine` takes. A probability of zero, and word 0, are padding.
INPUT_SPEC = {
    "words": tf.TensorSpec([None, None], tf.int32),  # [batch, words]
    "object_mask": tf.TensorSpec([None, None], tf.bool),  # [batch, objects]
    "facts": tf.TensorSpec([None, None, None], tf.int32),  # [batch, objects, facts]
    "fact_probabilities": tf.TensorSpec([None, None, None], tf.float32),
    "edges": tf.TensorSpec([None, None, 2], tf.int32),  # [batch, edges, (source, target)]
    "relations": tf.TensorSpec([None, None, None], tf.int32),  # [batch, edges, choices]
    "relation_probabilities": tf.TensorSpec([None, None, None], tf.float32),
    "boxes": tf.TensorSpec([None, None, 4], tf.float32),  # Zeros stand for no box.
}


class Encoder(tf.Module):
    """Looks strings up in a vocabulary. Unknown words and labels are left out."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self._words = text.table({word: i for i, word in enumerate(vocabulary.words)})
        self._end = vocabulary.words.index(END)
        self._label_tables = [text.table(vocabulary.label_ids(kind)) for kind in KINDS]
        names, ids = vocabulary.concept_ids(NAME), vocabulary.concept_ids(CATEGORY)
        self._categories = np.full(len(names) + 1, -1, np.int32)  # By a name's id, plus 1.
        for name, category in vocabulary.categories.items():
            self._categories[names[name] + 1] = ids[category]

    def __call__(self, request: Mapping[str, tf.Tensor]) -> Tensors:
        """Turns `REQUEST_SPEC`, with or without boxes, into `INPUT_SPEC`."""
        return {"words": self.words(request["question"]).to_tensor(), **self.scenes(request)}

    def words(self, questions: tf.Tensor) -> tf.RaggedTensor:
        """The ids of each question's known words, then of `END`: [batch, (words)]."""
        ids = tf.ragged.map_flat_values(self._words.lookup, text.tokenize(questions))
        end = tf.fill([tf.shape(questions)[0], 1], self._end)
        return tf.concat([tf.ragged.boolean_mask(ids, ids >= 0), end], axis=1)

    def is_known(self, words: tf.Tensor) -> tf.Tensor:
        """Whether each of the questions' words [batch, words] is read."""
        return self._words.lookup(words) >= 0

    def scenes(self, request: Mapping[str, tf.Tensor]) -> Tensors:
        """Every input of the model but "words"."""
        ids = []
        for kind, table in zip(KINDS, self._label_tables, strict=True):
            texts, places = distinct_labels(request[f"{kind}s"])
            ids.append(tf.gather(self._find(table, texts), places))
        return self._laid_out(request, *ids)

    @staticmethod
    def _find(table: tf.lookup.StaticHashTable, texts: tf.Tensor) -> tf.Tensor:
        return table.lookup(texts)

    def _laid_out(
        self,
        request: Mapping[str, tf.Tensor],
        names: tf.Tensor,
        attributes: tf.Tensor,
        relations: tf.Tensor,
    ) -> Tensors:
        """The inputs, given the concept of each label, or -1."""
        facts = [(names, request["name_probabilities"])]
        if self.vocabulary.categories:
            facts.append((tf.gather(self._categories, names + 1), request["name_probabilities"]))
        facts.append((attributes, request["attribute_probabilities"]))
        ids, chances = (tf.concat(column, axis=2) for column in zip(*facts, strict=True))
        mask = tf.reduce_any(tf.not_equal(request["names"], ""), axis=2)
        no_boxes = tf.zeros([*tf.unstack(tf.shape(mask)), 4])
        return {
            "object_mask": mask,
            "facts": tf.maximum(ids, 0),
            "fact_probabilities": tf.where(ids >= 0, chances, 0.0),
            "edges": checked_edges(request["edges"], request["relations"], mask),
            "relations": tf.maximum(relations, 0),
            "relation_probabilities": tf.where(
                relations >= 0, request["relation_probabilities"], 0.0
            ),
            "boxes": tf.convert_to_tensor(request.get("boxes", no_boxes)),
        }


def distinct_labels(labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Each label once, normalised, and the place there of each of [batch, rows, choices]."""
    distinct, places = tf.unique(tf.reshape(labels, [-1]))  # Normalising is the costly part.
    places = tf.ensure_shape(tf.reshape(places, tf.shape(labels)), [None] * 3)
    return text.normalize(distinct), places
