"""From a request's strings to a vocabulary's ids.

The axis `facts` holds an object's names, categories and attributes together.
"""

from collections.abc import Mapping

import tensorflow as tf

from nsm_keras.data import text
from nsm_keras.data.requests import Tensors, checked_edges
from nsm_keras.language.vocabulary import CATEGORY, END, NAME, RELATION, Vocabulary

# What `NeuralStateMachine` takes. A probability of zero, and word 0, are padding.
INPUT_SPEC = {
    "words": tf.TensorSpec([None, None], tf.int32),  # [batch, words]
    "object_mask": tf.TensorSpec([None, None], tf.bool),  # [batch, objects]
    "facts": tf.TensorSpec([None, None, None], tf.int32),  # [batch, objects, facts]
    "fact_probabilities": tf.TensorSpec([None, None, None], tf.float32),
    "edges": tf.TensorSpec([None, None, 2], tf.int32),  # [batch, edges, (source, target)]
    "relations": tf.TensorSpec([None, None, None], tf.int32),  # [batch, edges, choices]
    "relation_probabilities": tf.TensorSpec([None, None, None], tf.float32),
}


class Encoder(tf.Module):
    """Looks strings up in a vocabulary. Unknown words and labels are left out."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self._words = text.table({word: i for i, word in enumerate(vocabulary.words)})
        self._end = vocabulary.words.index(END)
        self._names = text.table(vocabulary.concept_ids(NAME))
        self._attributes = text.table(vocabulary.concept_ids(*vocabulary.attribute_types))
        self._relations = text.table(vocabulary.concept_ids(RELATION))
        ids = vocabulary.concept_ids(CATEGORY)
        implied = {name: ids[category] for name, category in vocabulary.categories.items()}
        self._categories = text.table(implied) if implied else None

    def __call__(self, request: Mapping[str, tf.Tensor]) -> Tensors:
        """Turns `REQUEST_SPEC` into `INPUT_SPEC`."""
        return {"words": self.words(request["question"]).to_tensor(), **self.scenes(request)}

    def words(self, questions: tf.Tensor) -> tf.RaggedTensor:
        """The ids of each question's known words, then of `END`: [batch, (words)]."""
        ids = tf.ragged.map_flat_values(self._words.lookup, text.tokenize(questions))
        end = tf.fill([tf.shape(questions)[0], 1], self._end)
        return tf.concat([tf.ragged.boolean_mask(ids, ids >= 0), end], axis=1)

    def unknown_words(self, questions: tf.Tensor) -> tf.Tensor:
        """[batch] the words that `words` leaves out, parted by spaces."""
        words = text.tokenize(questions).to_tensor()
        return text.join(tf.where(self._words.lookup(words) < 0, words, ""))

    def scenes(self, request: Mapping[str, tf.Tensor]) -> Tensors:
        """Every input of the model but "words"."""
        names = request["names"], request["name_probabilities"]
        facts = [_look_up(self._names, *names)]
        if self._categories is not None:
            facts.append(_look_up(self._categories, *names))
        facts.append(
            _look_up(self._attributes, request["attributes"], request["attribute_probabilities"])
        )
        relations, weights = _look_up(
            self._relations, request["relations"], request["relation_probabilities"]
        )
        mask = tf.reduce_any(tf.not_equal(request["names"], ""), axis=2)
        return {
            "object_mask": mask,
            "facts": tf.concat([ids for ids, _ in facts], axis=2),
            "fact_probabilities": tf.concat([values for _, values in facts], axis=2),
            "edges": checked_edges(request["edges"], request["relations"], mask),
            "relations": relations,
            "relation_probabilities": weights,
        }


def _look_up(
    table: tf.lookup.StaticHashTable, labels: tf.Tensor, weights: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    distinct, places = tf.unique(tf.reshape(labels, [-1]))  # Normalising is the costly part.
    ids = tf.gather(table.lookup(text.normalize(distinct)), tf.reshape(places, tf.shape(labels)))
    ids = tf.ensure_shape(ids, [None, None, None])
    return tf.maximum(ids, 0), tf.where(ids >= 0, weights, 0.0)
