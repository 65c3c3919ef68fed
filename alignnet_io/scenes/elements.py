"""The objects and relations of a scene graph. A label is certain, or a detector's probabilities."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Attribute(NamedTuple):
    """A property of an object: "red", of type "color". The type is "" if unknown."""

    name: str
    type: str = ""


Label = str | Mapping[str, float]
Labels = Sequence[str | Attribute] | Mapping[str, float]
Box = tuple[float, float, float, float]


class Object(NamedTuple):
    """A node of a scene graph, and a state of the machine.

    Attributes:
        name: "cat", or probabilities such as {"cat": 0.8, "dog": 0.2}.
        attributes: Words such as ["black", "small"], any of which may be an `Attribute`; or the
            probability of each word, of all types together. `probabilities` takes every form.
        id: What traces call the object. By default, its place in the scene.
        box: Left, top, right and bottom, as fractions of the image.
    """

    name: Label
    attributes: Labels = ()
    id: str | None = None
    box: Box | None = None

    @property
    def typed_attributes(self) -> list[Attribute]:
        """The attributes that are at least as likely as not, each as an `Attribute`."""
        if isinstance(self.attributes, Mapping):
            return [Attribute(word) for word, chance in self.attributes.items() if chance >= 0.5]
        return [Attribute(word) if isinstance(word, str) else word for word in self.attributes]


class Relation(NamedTuple):
    """An edge that reads "`source` is `name` `target`". The ends are places in `Scene.objects`."""

    source: int
    name: Label
    target: int


def probabilities(labels: Label | Labels) -> Mapping[str, float]:
    """Any form of label as a mapping from words to probabilities."""
    if isinstance(labels, str):
        return {labels: 1.0}
    return labels if isinstance(labels, Mapping) else dict.fromkeys(untyped(labels), 1.0)


def likeliest(label: Label) -> str:
    """The most probable word of a label."""
    return label if isinstance(label, str) else max(label, key=label.__getitem__)


def untyped(labels: Labels) -> Sequence[str] | Mapping[str, float]:
    """The same attributes, with each `Attribute` as its plain word."""
    if isinstance(labels, Mapping):
        return labels
    return [word.name if isinstance(word, Attribute) else word for word in labels]


def position_attributes(box: Box) -> tuple[Attribute, Attribute]:
    """Names the halves of the image that hold the centre of `box`."""
    left, top, right, bottom = box
    return (
        Attribute("left" if left + right < 1 else "right", "hposition"),
        Attribute("top" if top + bottom < 1 else "bottom", "vposition"),
    )
