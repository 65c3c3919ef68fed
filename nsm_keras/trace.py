"""An answer with the steps that led to it, in the scene's own words and ids."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from alignnet_io.files.text import printable
from alignnet_io.scenes import Relation, Scene, likeliest
from nsm_keras.data.plans import INPUTS, OPERATIONS
from nsm_keras.language.vocabulary import RELATION, Vocabulary

_SHOWN = 5  # The most objects that the text lists for one step.
# The least weight worth showing. Where the answer names a value of an object, `sets` scales up
# even a faint set.
_FAINTEST, _FAINTEST_NAMED = 0.02, 1e-6


class Attended(NamedTuple):
    """An object that a step ends on, with its share of the attention, or its membership."""

    id: str
    name: str
    weight: float


@dataclasses.dataclass(frozen=True)
class Step:
    """One step of a machine.

    Attributes:
        operation: For the published machine "relate" or "filter", whichever weighs more. For
            `sets` the likeliest of `OPERATIONS`. The last step of a trace is "read".
        words: The question's words that the step rests on.
        property: The property that it looks at, or the relation that it follows, or "".
        inputs: The places in the trace of the steps that it reads.
        weights: One for each object of the scene.
        objects: Those with a notable weight, the largest first.
        edges: The relations along which it mostly moved.
    """

    operation: str
    words: tuple[str, ...]
    property: str
    inputs: tuple[int, ...]
    weights: tuple[float, ...]
    objects: tuple[Attended, ...]
    edges: tuple[Relation, ...] = ()

    def describe(self) -> str:
        """Such as "relate (on) from 1". Steps are counted from 1 here."""
        about = f" ({self.property})" if self.property else ""
        source = " from " + ", ".join(str(i + 1) for i in self.inputs) if self.inputs else ""
        return self.operation + about + source


@dataclasses.dataclass(frozen=True)
class Answer:
    """What a model's `ask` returns. `str` lays it out for a terminal.

    Attributes:
        text: The likeliest answer. A `TreeStateMachine` may also say "there is no cat", or
            "unknown".
        confidence: The model's probability for it. Only a `TreeStateMachine`'s is calibrated.
        trace: The steps, in order.
        unknown_words: The question's words that the model could not place, and so ignored.
        unknown_labels: The same for the scene's names, attributes and relations.
        guess: The likeliest answer proper, whatever `text` says. It is what `evaluate` scores.
    """

    question: str
    text: str
    confidence: float
    trace: tuple[Step, ...]
    unknown_words: tuple[str, ...] = ()
    unknown_labels: tuple[str, ...] = ()
    guess: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "guess", self.guess or self.text)

    def __str__(self) -> str:
        rows: list[tuple[str, ...]] = [("step", "does", "words", "objects")] if self.trace else []
        for number, step in enumerate(self.trace, 1):
            found = [f"{item.name} #{item.id} {_figure(item.weight)}" for item in step.objects]
            if len(found) > _SHOWN:
                found[_SHOWN:] = [f"{len(found) - _SHOWN} more"]
            words = " ".join(step.words) or "-"
            rows.append((str(number), step.describe(), words, ", ".join(found) or "none"))
        rows = [tuple(map(printable, row)) for row in rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [f"{self.text} (confidence {self.confidence:.2f})"]
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        for what, unknown in (("words", self.unknown_words), ("labels", self.unknown_labels)):
            if unknown:
                lines.append(f"Unknown {what}, ignored: {', '.join(unknown)}")
        return "\n".join(map(printable, lines))


def _figure(weight: float) -> str:
    return f"{weight:.2f}" if weight >= 0.005 else f"{weight:.0e}"


def read_trace(
    walk: Mapping[str, np.ndarray], scene: Scene, words: Sequence[str], vocabulary: Vocabulary
) -> tuple[Step, ...]:
    """Puts one example's `Walk` (its fields and its details together) into words."""
    steps = len(walk["objects"])
    groups = list(vocabulary.groups)
    is_sets = "operation_logits" in walk
    plan = _plan_of_sets(walk) if is_sets else _plan_of_published(walk)
    faintest = _FAINTEST_NAMED if walk.get("is_named", 0) > 0.5 else _FAINTEST
    trace = []
    for t, (operation, inputs) in plan.items():
        weights = walk["objects"][min(t, steps - 1), : len(scene.objects)].clip(0, 1)
        objects = attended(weights, scene, faintest)
        edges = crossed(walk["edges"][t], scene, faintest) if operation == "relate" else ()
        about = ""
        if operation == "relate":
            about = likeliest(edges[0].name) if edges else RELATION
        elif operation in ("filter", "same") or (
            operation == "read" and walk.get("is_named", 1) > 0.5
        ):
            about = groups[walk["types"][t, :-1].argmax()]
        reliance = walk["words"][t]
        cut = 0.3 if is_sets else 0.5 * reliance.max()
        used = tuple(word for word, weight in zip(words, reliance, strict=False) if weight >= cut)
        reads = tuple(map(list(plan).index, inputs))
        step = Step(operation, used, about, reads, tuple(weights.tolist()), objects, edges)
        trace.append(step)
    return tuple(trace)


def _plan_of_published(walk: Mapping[str, np.ndarray]) -> dict[int, tuple[str, list[int]]]:
    steps = len(walk["objects"])
    plan = {
        t: ("relate", [t - 1] if t else []) if walk["types"][t, -1] > 0.5 else ("filter", [])
        for t in range(steps)
    }
    return plan | {steps: ("read", [steps - 1])}


def _plan_of_sets(walk: Mapping[str, np.ndarray]) -> dict[int, tuple[str, list[int]]]:
    """The operation and inputs of each step that the answer depends on."""
    steps = len(walk["objects"])
    operations = walk["operation_logits"].argmax(axis=1)
    pointers = walk["input_logits"].argmax(axis=2).tolist()
    second = pointers[steps][1]
    compares = second != steps - 1 and walk["words"][second].max() >= 0.5
    plan = {steps: ("read", [steps - 1, second] if compares else [steps - 1])}
    for t in reversed(range(steps)):
        if any(t in inputs for _, inputs in plan.values()):
            operation = OPERATIONS[operations[t]]
            plan[t] = operation, pointers[t][: INPUTS[operation]]
    return dict(sorted(plan.items()))


def attended(weights: np.ndarray, scene: Scene, faintest: float) -> tuple[Attended, ...]:
    """The objects with a notable weight, the largest first."""
    floor = max(faintest, 0.25 * weights.max(initial=0))
    return tuple(
        Attended(scene.ids[i], likeliest(scene.objects[i].name), float(weights[i]))
        for i in np.argsort(-weights, kind="stable")
        if weights[i] >= floor
    )


def crossed(flows: np.ndarray, scene: Scene, faintest: float) -> tuple[Relation, ...]:
    """The relations with a notable flow, the largest first."""
    flows = flows[: len(scene.relations)]
    floor = max(faintest, 0.5 * flows.max(initial=0))
    return tuple(scene.relations[i] for i in np.argsort(-flows, kind="stable") if flows[i] >= floor)
