"""An answer with the steps that led to it, in the scene's own words and ids."""

import collections
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from alignnet_io.files.text import printable
from alignnet_io.scenes import Object, Relation, Scene, likeliest
from alignnet_io.scenes.history import spans_of

UNKNOWN = "unknown"  # The answer to a question that a machine cannot work out.
_SHOWN, _SHOWN_SPANS = 5, 3  # The most objects that the text lists for a step, and times for each.
_PEOPLE = (
    *("person", "people", "man", "woman", "lady", "guy", "boy", "girl", "child", "baby", "adult"),
    *("pedestrian", "cyclist", "rider", "player", "worker", "customer"),
)
_COLOURS = (
    *("white", "black", "gray", "grey", "brown", "red"),
    *("orange", "yellow", "green", "blue", "purple", "pink"),
)


class Move(NamedTuple):
    """A step in numbers, as any machine gives it. The first four fields are those of `Step`.

    Attributes:
        weights: [objects], with any padding.
        flows: [edges] how much of the weight came along each, if the step follows relations.
        faintest: The least weight or flow worth showing.
        when: [objects, moments] when it holds of each, in a scene with time.
    """

    operation: str
    words: tuple[str, ...]
    property: str
    inputs: tuple[int, ...]
    weights: np.ndarray
    flows: np.ndarray | None = None
    faintest: float = 0.02
    when: np.ndarray | None = None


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
            the others, the likeliest of their operations. The last step of a trace is "read".
        words: The question's words that the step rests on.
        property: The property that it looks at, or the relation that it follows, or "".
        inputs: The places in the trace of the steps that it reads.
        weights: One for each object of the scene.
        objects: Those with a notable weight, the largest first.
        edges: The relations along which it mostly moved.
        moments: In a scene with time, for the id of each of `objects`: the first and the last
            moment of each span in which the step holds of it.
        times: The same in words, such as "0.4-2 s".
    """

    operation: str
    words: tuple[str, ...]
    property: str
    inputs: tuple[int, ...]
    weights: tuple[float, ...]
    objects: tuple[Attended, ...]
    edges: tuple[Relation, ...] = ()
    moments: Mapping[str, Sequence[tuple[int, int]]] = dataclasses.field(
        default_factory=dict, hash=False
    )
    times: Mapping[str, str] = dataclasses.field(default_factory=dict, hash=False)

    def describe(self) -> str:
        """Such as "relate (on) from 1". Steps are counted from 1 here."""
        about = f" ({self.property})" if self.property else ""
        source = " from " + ", ".join(str(i + 1) for i in self.inputs) if self.inputs else ""
        return self.operation + about + source


@dataclasses.dataclass(frozen=True)
class Answer:
    """What a model's `ask` returns. `str` lays it out for a terminal.

    Attributes:
        text: The likeliest answer. A shipped model may also say "unknown", and a
            `TreeStateMachine` "there is no cat".
        confidence: The model's probability for it. Only a `TreeStateMachine`'s is calibrated.
        trace: The steps, in order.
        unknown_words: The question's words that the model could not place, and so ignored.
        unknown_labels: The same for the scene's names, attributes and relations.
        guess: The likeliest answer proper, whatever `text` says. It is what `evaluate` scores.
        which: The objects that are meant, such as "red car #3", if a question asks "who" or
            "which" of a scene with time, and other objects have their name.
    """

    question: str
    text: str
    confidence: float
    trace: tuple[Step, ...]
    unknown_words: tuple[str, ...] = ()
    unknown_labels: tuple[str, ...] = ()
    guess: str = ""
    which: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "guess", self.guess or self.text)

    def __str__(self) -> str:
        rows: list[tuple[str, ...]] = [("step", "does", "words", "objects")] if self.trace else []
        for number, step in enumerate(self.trace, 1):
            found = [f"{item.name} #{item.id} {_figure(item.weight)}" for item in step.objects]
            times = (step.times.get(item.id) for item in step.objects)
            found = [
                f"{text} ({time})" if time else text
                for text, time in zip(found, times, strict=True)
            ]
            words = " ".join(step.words) or "-"
            rows.append((str(number), step.describe(), words, listed(found) or "none"))
        rows = [tuple(map(printable, row)) for row in rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [f"{self.text} (confidence {self.confidence:.2f})"]
        if self.text == UNKNOWN != self.guess:
            lines.append(f"Best guess: {self.guess}")
        if self.which:
            lines.append(f"Which: {listed(self.which)}")
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        for what, unknown in (("words", self.unknown_words), ("labels", self.unknown_labels)):
            if unknown:
                lines.append(f"Unknown {what}, ignored: {', '.join(unknown)}")
        return "\n".join(map(printable, lines))


def listed(objects: Sequence[str]) -> str:
    """The first few, and how many more there are."""
    more = [f"{len(objects) - _SHOWN} more"] * (len(objects) > _SHOWN)
    return ", ".join([*objects[:_SHOWN], *more])


def described(item: Object) -> str:
    """Its name with its attributes, unless there are many, as a detector gives.

    A person's colour is that of the clothes: "black cat", but "person in black".
    """
    name, words = likeliest(item.name), [attribute.name for attribute in item.typed_attributes]
    words *= len(words) <= 2
    worn = [word for word in words if word in _COLOURS and name in _PEOPLE]
    phrase = " ".join([*(word for word in words if word not in worn), name])
    return f"{phrase} in {' and '.join(worn)}" if worn else phrase


def meant_by(trace: Sequence[Step], scene: Scene) -> tuple[str, ...]:
    """See `Answer.which`."""
    if scene.history is None or not trace or trace[-1].property != "query name":
        return ()
    found = [x for x in trace[-1].objects if 2 * x.weight > trace[-1].objects[0].weight]
    names = collections.Counter(likeliest(item.name) for item in scene.objects)
    if all(names[x.name] == 1 for x in found):
        return ()
    return tuple(f"{described(scene.objects[scene.ids.index(x.id)])} #{x.id}" for x in found)


def _figure(weight: float) -> str:
    return f"{weight:.2f}" if weight >= 0.005 else f"{weight:.0e}"


def read_trace(moves: Iterable[Move], scene: Scene) -> tuple[Step, ...]:
    """Puts a machine's moves into words. The property "relation" becomes the one crossed."""
    steps = []
    for operation, words, about, inputs, weights, flows, faintest, when in moves:
        weights = weights[: len(scene.objects)]
        edges = () if flows is None else _crossed(flows, scene, faintest)
        about = likeliest(edges[0].name) if edges and about == "relation" else about
        objects = _attended(weights, scene, faintest)
        step = Step(operation, words, about, inputs, tuple(weights.tolist()), objects, edges)
        steps.append(step if when is None else _with_times(step, when, scene))
    return tuple(steps)


def _with_times(step: Step, when: np.ndarray, scene: Scene) -> Step:
    if (history := scene.history) is None:
        return step
    places = {identity: place for place, identity in enumerate(scene.ids)}
    moments = {item.id: spans_of(when[places[item.id]] > 0.5) for item in step.objects}
    times = {
        identity: history.describe(spans[:_SHOWN_SPANS]) + ", ..." * (len(spans) > _SHOWN_SPANS)
        for identity, spans in moments.items()
        if spans
    }
    return dataclasses.replace(step, moments=moments, times=times)


def _attended(weights: np.ndarray, scene: Scene, faintest: float) -> tuple[Attended, ...]:
    """The objects with a notable weight, the largest first."""
    floor = max(faintest, 0.25 * weights.max(initial=0))
    return tuple(
        Attended(scene.ids[i], likeliest(scene.objects[i].name), float(weights[i]))
        for i in np.argsort(-weights, kind="stable")
        if weights[i] >= floor
    )


def _crossed(flows: np.ndarray, scene: Scene, faintest: float) -> tuple[Relation, ...]:
    """The relations with a notable flow, the largest first."""
    flows = flows[: len(scene.relations)]
    floor = max(faintest, 0.5 * flows.max(initial=0))
    return tuple(scene.relations[i] for i in np.argsort(-flows, kind="stable") if flows[i] >= floor)
