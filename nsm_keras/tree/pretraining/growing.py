"""Gives a trained model room for a new thesaurus, new words and new instructions."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from alignnet_io.scenes.thesaurus import Thesaurus
from nsm_keras.tree.language.instruction_set import PART, SKIP
from nsm_keras.tree.model import TreeStateMachine

_Names = Sequence[Any]


def grown(
    start: TreeStateMachine, thesaurus: Thesaurus, words: Sequence[str], fillers: Sequence[str]
) -> TreeStateMachine:
    """A model with all of the machine's instructions, and `start`'s weights wherever they fit.

    Its reader also has an embedding for each of `words`. One that has no word vector borrows that
    of the word which starts most like it, so that it is not taken for a typing slip.
    """
    before = start.get_config()
    config = before | {"thesaurus": thesaurus, "fillers": fillers, "instructions": None}
    config["reader_words"] = list(dict.fromkeys([*before["reader_words"], *words]))
    config["dialect"] = config["answers"] = ()
    known, ids = before["words"], start.vectors.spell(tf.constant(list(words)), mend=False).ids
    new_words = [
        word for word, found in zip(words, ids, strict=True) if found < 0 and word.isalpha()
    ]
    config["words"] = [*known, *new_words]
    model = TreeStateMachine.from_config(config)
    rows = [*range(len(known)), *(_most_alike(word, known) for word in new_words)]
    model.vectors.vectors.assign(tf.gather(start.vectors.vectors, rows))
    model.matcher.set_weights(start.matcher.get_weights())
    old_axes, new_axes = _named_axes(start), _named_axes(model)
    for old, new in zip(start.reader.weights, model.reader.weights, strict=True):
        if old.ref() not in old_axes:
            new.assign(old)
            continue
        (axis, old_names), (_, new_names) = old_axes[old.ref()], new_axes[new.ref()]
        new.assign(_by_name(old, old_names, new, new_names, axis))
    return model


def _most_alike(word: str, known: Sequence[str]) -> int:
    """The place of the shortest of the words that share the most first letters with `word`."""
    starts = (word[:length] for length in range(len(word), -1, -1))
    alike = next(filter(None, ([x for x in known if x.startswith(start)] for start in starts)))
    return known.index(min(alike, key=len))


def _named_axes(model: TreeStateMachine) -> Mapping[Any, tuple[int, _Names]]:
    """For each of the reader's weights that may grow: that axis, and the names along it."""
    config, reader = model.get_config(), model.reader
    operations, readouts, arguments = (
        [(kind, name) for name in config["instructions"][kind]]
        for kind in ("operations", "readouts", "arguments")
    )
    heads: list[Any] = [*operations, PART, SKIP, *arguments]
    heads += range(reader.heads.units - len(heads))  # The flags and the pointers.
    return {
        reader.words.ref(): (0, ["", *config["reader_words"]]),
        **{weight.ref(): (-1, heads) for weight in reader.heads.weights},
        **{weight.ref(): (-1, readouts + arguments) for weight in reader.summary.weights},
    }


def _by_name(
    old: tf.Variable, old_names: _Names, new: tf.Variable, new_names: _Names, axis: int
) -> tf.Tensor:
    """`new`, with the slices of `old` that have the same name."""
    places = {name: place for place, name in enumerate(old_names)}
    chosen = [places.get(name, len(old_names) + i) for i, name in enumerate(new_names)]
    return tf.gather(tf.concat([old, new], axis), chosen, axis=axis)
