"""Parses as targets for the reader, and its loss on them."""

from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.parses import ROOT_ROLES, Parse
from nsm_keras.tree.language.instruction_set import PART, SKIP, InstructionSet, one_hot
from nsm_keras.tree.language.reader import FLAGS, Reading

_NO_TARGET = -1


def to_arrays(parses: Sequence[Parse]) -> dict[str, np.ndarray]:
    """The "words" [parses, words], and a target for each field of `Reading`.

    Tags, arguments and readouts are given by name. Among the flags and parents, -1 is no target.
    """
    shape = len(parses), max(len(parse.words) for parse in parses)
    words, tags, arguments = (np.full(shape, "", object) for _ in range(3))
    parents = np.full(shape, _NO_TARGET, np.int32)
    flags = np.full((*shape, len(FLAGS)), _NO_TARGET, np.int32)
    for row, parse in enumerate(parses):
        words[row, : len(parse.words)], tags[row, : len(parse.words)] = parse.words, SKIP
        for item in parse.instructions:
            *parts, head = item.words
            for part in parts:
                tags[row, part], parents[row, part] = PART, len(ROOT_ROLES) + head
            tags[row, head], arguments[row, head] = item.operation, item.argument
            flags[row, head] = item.negated, item.definite, item.role == "alternative"
            if item.parent < 0:
                parents[row, head] = ROOT_ROLES.index(item.role)
            else:
                parents[row, head] = len(ROOT_ROLES) + parse.instructions[item.parent].words[-1]
    return {
        "words": words,
        "tags": tags,
        "arguments": arguments,
        "flags": flags,
        "parents": parents,
        "readout": np.array([parse.readout for parse in parses], object),
        "argument": np.array([parse.argument for parse in parses], object),
    }


def parsing_loss(
    reading: Reading, targets: Mapping[str, tf.Tensor], instructions: InstructionSet
) -> tf.Tensor:
    """[batch] the cross-entropy of all of a question's choices, in nats.

    A choice whose target is not among the `instructions` adds nothing.
    """
    is_head = tf.cast(targets["flags"][:, :, :1] >= 0, tf.float32)
    wanted = Reading(
        tags=one_hot(targets["tags"], instructions.tags),
        arguments=one_hot(targets["arguments"], instructions.arguments) * is_head,
        flags=tf.one_hot(targets["flags"], 2),
        parents=tf.one_hot(targets["parents"], tf.shape(reading.parents)[2]),
        readout=one_hot(targets["readout"], list(instructions.readouts)),
        argument=one_hot(targets["argument"], instructions.arguments),
    )
    logits = reading._replace(flags=tf.stack([tf.zeros_like(reading.flags), reading.flags], -1))
    terms = (x * tf.nn.log_softmax(y) for x, y in zip(wanted, logits, strict=True))
    return -tf.add_n([tf.reduce_sum(term, list(range(1, term.shape.rank))) for term in terms])
