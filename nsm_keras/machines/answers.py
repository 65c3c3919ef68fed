"""From the scores of concepts to those of answers, and from those to words."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from nsm_keras.data import text
from nsm_keras.data.requests import Tensors
from nsm_keras.language.instructions import NEVER
from nsm_keras.language.open_vocabulary import OpenVocabulary
from nsm_keras.language.vocabulary import Vocabulary
from nsm_keras.trace import UNKNOWN

_TINY = 1e-12
_ATTENDED = 0.05  # The least attention on an object whose label spells the answer.


class Answers:
    """Ties a vocabulary's answers to its concepts."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._of_concepts = np.array(vocabulary.answer_ids(vocabulary.concepts), np.int32)
        self._of_plain = np.setdiff1d(np.arange(len(vocabulary.answers)), self._of_concepts)

    @property
    def plain(self) -> list[str]:
        """The answers that name no concept, such as "yes" and "3"."""
        return [self._vocabulary.answers[i] for i in self._of_plain]

    def scores(self, plain: tf.Tensor, concepts: tf.Tensor, read: tf.Tensor) -> tf.Tensor:
        """The log-probabilities [batch, answers and new labels].

        Args:
            plain: [batch, plain answers] logits.
            concepts: [batch, concepts and new labels] logits.
            read: How much of each of those the machine found. A new label that it did not find
                may be another scene's, and so is no answer.
        """
        answers, known = len(self._vocabulary.answers), len(self._of_concepts)
        new = tf.shape(concepts)[1] - known
        ids = tf.concat([self._of_concepts, answers + tf.range(new)], axis=0)
        is_allowed = (ids >= 0) & ((ids < answers) | (read > 0))
        logits = [plain[:, : len(self._of_plain)], tf.where(is_allowed, concepts, NEVER)]
        chances = tf.transpose(tf.nn.softmax(tf.concat(logits, axis=1)))
        ids = tf.concat([self._of_plain.astype(np.int32), ids], axis=0)
        totals = tf.transpose(tf.math.unsorted_segment_sum(chances, ids, answers + new))
        if concepts.shape[1] == known:
            totals = tf.ensure_shape(totals, [None, answers])
        return tf.math.log(totals + _TINY)

    def spoken(
        self,
        scores: tf.Tensor,
        request: Mapping[str, tf.Tensor],
        inputs: Mapping[str, tf.Tensor],
        attention: tf.Tensor,
    ) -> Tensors:
        """The "answer", its "confidence", and the "guess", given the last attention.

        With an open vocabulary, the guess is never `UNKNOWN`, and a concept is spelled as the
        scene spells it, if the scene is sure of it.
        """
        answers = tf.constant(self._vocabulary.answers)
        confidence = tf.minimum(tf.exp(tf.reduce_max(scores, axis=1)), 1.0)
        if not isinstance(self._vocabulary, OpenVocabulary):
            answer = tf.gather(answers, tf.argmax(scores, axis=1))
            return {"answer": answer, "confidence": confidence, "guess": answer}
        answers = tf.concat([answers, inputs["new_labels"]], axis=0)
        unknown = list(self._vocabulary.answers).index(UNKNOWN)
        best = tf.argmax(
            tf.where(tf.range(tf.size(answers)) == unknown, NEVER, scores), 1, tf.int32
        )
        # A "face mask" is also a mask, and is what the scene calls that.
        heads = tf.gather(
            np.append(-1, self._of_concepts).astype(np.int32), inputs["new_heads"] + 1
        )
        meanings = tf.concat([self._of_concepts, heads], axis=0)
        is_meant = tf.gather(meanings, inputs["facts"]) == best[:, None, None]
        is_meant &= inputs["fact_probabilities"] == 1
        batch = tf.size(best)
        labels = tf.concat([request["names"], request["attributes"]], axis=2)
        flat = [batch, tf.shape(labels)[1] * tf.shape(labels)[2]]
        weights = tf.reshape(tf.where(is_meant, attention[:, :, None], -1.0), flat)
        label = tf.gather(tf.reshape(labels, flat), tf.argmax(weights, axis=1), batch_dims=1)
        is_spelled = tf.reduce_max(weights, axis=1) >= _ATTENDED
        guess = tf.where(is_spelled, text.normalize(label), tf.gather(answers, best))
        answer = tf.where(tf.argmax(scores, axis=1) == unknown, UNKNOWN, guess)
        return {"answer": answer, "confidence": confidence, "guess": guess}
