"""Batches for a `NeuralStateMachine`, in its vocabulary's ids."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from nsm_keras.data.batcher import Batcher, Rows
from nsm_keras.data.examples import Example
from nsm_keras.data.requests import Tensors, as_bytes
from nsm_keras.language.open_words import encoder_for
from nsm_keras.language.vocabulary import Vocabulary
from nsm_keras.machines.routes import route_targets
from nsm_keras.machines.targets import program_targets


class Batches(Batcher):
    """Serves `encoder.INPUT_SPEC`, and the target "answer" [batch]: -1 if the vocabulary lacks it.

    With `program_steps` the targets also hold those of `program_targets`, and `num_programs`
    counts the examples that have them.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        vocabulary: Vocabulary,
        *,
        program_steps: int = 0,
        route_steps: int = 0,
    ) -> None:
        """Encodes `examples`.

        Args:
            examples: At least one.
            vocabulary: The model's.
            program_steps: The number of steps of a `sets` model that is to learn from the
                examples' programs. A longer program is left out, and its answer kept.
            route_steps: The same for a published machine, and the examples' routes.
        """
        encoder = encoder_for(vocabulary)
        words = encoder.words(tf.constant(as_bytes(e.question for e in examples), tf.string))
        lengths = words.row_lengths().numpy()
        answers = vocabulary.answer_ids(example.answer or "" for example in examples)
        targets = {"answer": np.array(answers, np.int32)}
        if program_steps and examples:
            targets |= program_targets(examples, vocabulary, program_steps)
        if route_steps and examples:
            routes = route_targets(examples, lengths, route_steps, list(vocabulary.groups))
            targets |= dict(
                zip(("route_words", "relating", "property", "members"), routes, strict=True)
            )
        members = targets.pop("members", None)
        super().__init__(examples, lengths, encoder.scenes, targets, members)
        self._words = Rows(lengths, {"words": words.values.numpy()})
        self.num_programs = int(np.sum(targets.get("second", -1) >= 0))

    def _question_inputs(self, indices: tf.Tensor) -> Tensors:
        return self._words.padded(indices)
