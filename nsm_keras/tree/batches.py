"""Batches for training a `TreeStateMachine` on a user's questions."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.parses import Parse
from alignnet_io.scenes.programs import FILTER_OPERATIONS
from nsm_keras.data import batcher
from nsm_keras.data.examples import Example
from nsm_keras.data.plans import Plan, Route
from nsm_keras.data.requests import Tensors, as_bytes
from nsm_keras.tree.language import supervision


class TreeBatches(batcher.Batcher):
    """Serves examples to the `fit` and `evaluate` of a `TreeStateMachine`.

    The inputs are a request with boxes. The targets hold the "answer" as text, and as "members"
    the set at the end of each noun phrase of an example's program, if it has one.
    """

    def __init__(self, examples: Sequence[Example], rehearsal: Sequence[Parse] = ()) -> None:
        """Lays out `examples`.

        Args:
            examples: Each needs an answer.
            rehearsal: Parsed questions, as many of which join each shuffled batch. Without them
                the reader forgets the constructions that the examples lack.
        """
        if any(example.answer is None for example in examples):
            raise ValueError("Give an answer for each example.")
        lengths = np.array([len(example.question.split()) for example in examples])
        answers = {"answer": as_bytes(str(example.answer) for example in examples)}
        super().__init__(examples, lengths, _without_question, answers, _members(examples))
        self._questions = tf.constant(as_bytes(example.question for example in examples))
        self._rehearsal = _Rehearsal(rehearsal) if rehearsal else None

    def shuffled(
        self, batch_size: int, *, seed: int = 0, start: int = 0, shortest: float = 1.0
    ) -> tf.data.Dataset:
        """As for any `Batcher`, with the rehearsal's words and parses among the targets."""
        batches = super().shuffled(batch_size, seed=seed, start=start, shortest=shortest)
        if self._rehearsal is None:
            return batches
        pairs = tf.data.Dataset.zip(batches, self._rehearsal.shuffled(batch_size, seed, start))
        return pairs.map(lambda batch, parsed: (batch[0], batch[1] | parsed))

    def _pool(self, batch_size: int) -> int:
        # A dialect learns fast. Of few examples, a sorted batch would hold one kind and mislead it.
        return max(1, min(batcher.POOL, len(self._questions) // (4 * batch_size)))

    def _question_inputs(self, indices: tf.Tensor) -> Tensors:
        return {"question": tf.gather(self._questions, indices)}


class _Rehearsal:
    """Parsed questions, laid out by `supervision.to_arrays`."""

    def __init__(self, parses: Sequence[Parse]) -> None:
        arrays = supervision.to_arrays(parses)
        self._whole = {name: tf.constant(x) for name, x in arrays.items() if x.ndim == 1}
        lengths = np.array([len(parse.words) for parse in parses])
        by_word = {name: x[arrays["words"] != ""] for name, x in arrays.items() if x.ndim > 1}
        self._by_word = batcher.Rows(lengths, by_word, padding=-1)

    def shuffled(self, batch_size: int, seed: int, start: int) -> tf.data.Dataset:
        def gather(indices: tf.Tensor) -> Tensors:
            whole = {name: tf.gather(values, indices) for name, values in self._whole.items()}
            return whole | self._by_word.padded(indices)

        return batcher.shuffled_indices(self._by_word.lengths, batch_size, seed, start).map(gather)


def _without_question(request: Tensors) -> Tensors:
    return {name: values for name, values in request.items() if name != "question"}


def _members(examples: Sequence[Example]) -> np.ndarray:
    """[objects of all examples, sets] as `Batcher` takes them."""
    sets = list(map(_sets_of_phrases, examples))
    ends = np.cumsum([0, *(len(example.scene.objects) for example in examples)])
    members = np.full([ends[-1], max([1, *map(len, sets)])], -1, np.int8)
    for example, own, start, end in zip(examples, sets, ends[:-1], ends[1:], strict=True):
        for place, ids in enumerate(own):
            members[start:end, place] = [identity in ids for identity in example.scene.ids]
    return members


def _sets_of_phrases(example: Example) -> list[frozenset[str]]:
    """The ids that each step of the program is known to yield, unless a filter goes on from it."""
    program = () if isinstance(example.program, Plan | Route | None) else example.program
    narrowed = {i for step in program if step.operation in FILTER_OPERATIONS for i in step.inputs}
    ends = (step.objects for i, step in enumerate(program) if i not in narrowed)
    return [ids for ids in ends if ids is not None]
