"""From a question's trees and its scene to each tree's answers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf

from nsm_keras.tree.language.instruction_set import InstructionSet
from nsm_keras.tree.language.trees import Trees
from nsm_keras.tree.machine.execution import Execution, execute
from nsm_keras.tree.machine.graphs import Graphs
from nsm_keras.tree.machine.operations import OPERATIONS
from nsm_keras.tree.machine.readouts.roots import Roots
from nsm_keras.tree.machine.readouts.table import READOUTS, Candidates, read_out


class Reasoning(NamedTuple):
    """Some trees, run on their scenes."""

    trees: Trees
    graphs: Graphs
    execution: Execution
    candidates: Candidates


def reason(trees: Trees, graphs: Graphs, assuming: tf.Tensor | None = None) -> Reasoning:
    """Runs the trees and reads them out. `assuming` is as for `execute`."""
    execution = execute(trees, graphs, assuming)
    roots = Roots(trees, graphs, execution.sets, execution.described, execution.when)
    return Reasoning(trees, graphs, execution, read_out(roots))


def instruction_set(names: Mapping[str, Sequence[str]] | None = None) -> InstructionSet:
    """All that the machine can do; or the part of it that `InstructionSet.names` gave."""
    operations = {name: operation.arguments for name, operation in OPERATIONS.items()}
    readouts = {name: readout.arguments for name, readout in READOUTS.items()}
    if names is None:
        arguments = (x for taken in (*operations.values(), *readouts.values()) for x in taken)
        return InstructionSet(operations, readouts, list(dict.fromkeys(("", *arguments))))
    if unknown := {*names["operations"], *names["readouts"]} - {*operations, *readouts}:
        raise ValueError(f"this version has no instruction {min(unknown)!r}. Upgrade tf-alignnet")
    return InstructionSet(
        {name: operations[name] for name in names["operations"]},
        {name: readouts[name] for name in names["readouts"]},
        list(names["arguments"]),
    )
