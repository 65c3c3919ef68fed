"""A scene graph as plain data, checked on construction."""

import dataclasses
import functools
import numbers
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, Self

from alignnet_io.scenes import graphs
from alignnet_io.scenes.elements import Labels, Object, Relation, untyped
from alignnet_io.scenes.history import History

_ROUNDING = 1e-6  # How far past 1 a probability may be.


@dataclasses.dataclass(frozen=True)
class Scene:
    """Objects and the relations between them. With a `history`, it is a scene with time."""

    objects: Sequence[Object] = ()
    relations: Sequence[Relation] = ()
    id: str = ""
    history: History | None = dataclasses.field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.history is not None and len(self.history.moving) != len(self.objects):
            raise ValueError(
                f"The history has {len(self.history.moving)} objects, and the scene "
                f"{len(self.objects)}."
            )
        for i, item in enumerate(self.objects):
            if not isinstance(item, Object):
                raise ValueError(f"objects[{i}] is {reprlib.repr(item)}; give an Object.")
            _check_label(item.name, f"objects[{i}].name")
            _check_attributes(item.attributes, f"objects[{i}].attributes")
        for i, (source, name, target) in enumerate(self.relations):
            _check_label(name, f"relations[{i}].name")
            for end in (source, target):
                if not isinstance(end, (int, numbers.Integral)) or not 0 <= end < len(self.objects):
                    raise ValueError(
                        f"relations[{i}] refers to object {end!r}, but the scene has "
                        f"{len(self.objects)} objects, counted from 0."
                    )

    @functools.cached_property
    def ids(self) -> list[str]:
        """Each object's id, or its place where it has none."""
        return [str(i if item.id is None else item.id) for i, item in enumerate(self.objects)]

    def extra_features(self) -> dict[str, Any]:
        """What a dataset with more than the common features stores about a subclass."""
        return {}

    def to_dict(self) -> dict[str, Any]:
        """What `from_dict` reads. The scene's id and the attributes' types are left out."""
        ids = self.ids
        objects = [
            item._asdict() | {"attributes": untyped(item.attributes), "id": ids[i]}
            for i, item in enumerate(self.objects)
        ]
        relations = [
            {"source": ids[source], "name": name, "target": ids[target]}
            for source, name, target in self.relations
        ]
        history = {} if self.history is None else {"history": self.history.to_dict()}
        return {"objects": objects, "relations": relations, **history}

    @classmethod
    def from_dict(cls, value: Mapping[str, Any], id: str = "") -> Self:
        """Reads `{"objects": [...], "relations": [...]}`, as parsed from JSON, or GQA's form.

        Each entry holds the fields of `Object` or `Relation`, and a relation's ends are ids.
        Labels are put in lower case.
        """
        if not isinstance(value, Mapping) or value.get("history") is None:
            return cls(*graphs.parse(value), id)
        graph = {key: part for key, part in value.items() if key != "history"}
        return cls(*graphs.parse(graph), id, history=History.from_dict(value["history"]))


def _check_label(label: Any, place: str) -> None:
    if isinstance(label, str) and label.strip():
        return
    if not isinstance(label, Mapping) or not label:
        raise ValueError(
            f"{place} is {reprlib.repr(label)}; give a word, or a mapping from words to "
            "probabilities."
        )
    _check_words(label, place)


def _check_attributes(attributes: Any, place: str) -> None:
    if isinstance(attributes, str) or not isinstance(attributes, Sequence | Mapping):
        raise ValueError(
            f"{place} is {reprlib.repr(attributes)}; give a list of words, or a mapping from words "
            "to probabilities."
        )
    _check_words(attributes, place)


def _check_words(labels: Labels, place: str) -> None:
    for word in untyped(labels):
        if not isinstance(word, str) or not word.strip():
            raise ValueError(f"{place} holds {reprlib.repr(word)}, which is not a word.")
    if isinstance(labels, Mapping):
        for word, value in labels.items():
            if not isinstance(value, numbers.Real) or not 0 <= value <= 1 + _ROUNDING:
                raise ValueError(
                    f"{place}[{word!r}] is {reprlib.repr(value)}; give a number from 0 to 1."
                )
