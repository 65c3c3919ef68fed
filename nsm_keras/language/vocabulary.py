"""The machine's alphabet: concepts in property groups, with the words and answers around them."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from alignnet_io.scenes import Ontology, Scene, probabilities
from nsm_keras.data.examples import Example
from nsm_keras.data.text import normalize_all

NAME, CATEGORY, OTHER, RELATION = "name", "category", "other", "relation"
PADDING, END = "<padding>", "<end>"
POSITIONS = ("left", "right", "top", "bottom")  # The attributes that a box gives.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """Everything that a model can read or say. Ids are places in these sequences.

    Attributes:
        groups: The concepts of each property: "name" first, then any "category", the attribute
            types, and "relation" last.
        words: The words of questions, after `PADDING` and `END`.
        answers: The possible answers.
        categories: The category that each name implies, if any.
    """

    groups: Mapping[str, Sequence[str]]
    words: Sequence[str]
    answers: Sequence[str]
    categories: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        names = list(self.groups)
        if names[:1] != [NAME] or names[-1] != RELATION or not all(self.groups.values()):
            raise ValueError(
                f"groups are {names}; they must start with {NAME!r}, end with {RELATION!r} and "
                "each hold a concept."
            )
        if list(self.words[:2]) != [PADDING, END] or not self.answers:
            raise ValueError(f"words must start with {PADDING} and {END}, and answers be given.")

    @classmethod
    def from_examples(
        cls, examples: Iterable[Example], ontology: Ontology | None = None, positions: bool = True
    ) -> Self:
        """Collects the vocabulary of training data.

        Args:
            examples: The training examples.
            ontology: Gives attributes their types and names their categories. By default, the
                built-in table. Attributes without a type form the group "other".
            positions: Whether `POSITIONS` are concepts too, if any object has a box.
        """
        ontology = ontology or Ontology.built_in()
        scenes, questions, answers = {}, set(), set()
        for example in examples:
            scenes[id(example.scene)] = example.scene
            questions.add(example.question)
            answers.add(example.answer)
        answers.discard(None)
        if not answers:
            raise ValueError("examples holds no question with an answer to learn from.")
        objects = [item for scene in scenes.values() for item in scene.objects]
        relations = (edge for scene in scenes.values() for edge in scene.relations)

        names = _distinct(word for item in objects for word in probabilities(item.name))
        categories = {n: ontology.categories[n] for n in names if n in ontology.categories}
        types: dict[str, list[str]] = {}
        attributes = {word for item in objects for word in probabilities(item.attributes)}
        attributes.update(POSITIONS if positions and any(item.box for item in objects) else ())
        for word in _distinct(attributes):
            kind = ontology.attribute_types.get(word, OTHER)
            types.setdefault(OTHER if kind in (NAME, CATEGORY, RELATION) else kind, []).append(word)
        properties = {
            NAME: names or ["object"],
            **({CATEGORY: sorted(set(categories.values()))} if categories else {}),
            **dict(sorted(types.items())),
        }
        edges = _distinct(word for edge in relations for word in probabilities(edge.name))
        groups = {**properties, RELATION: edges or ["related to"]}

        phrases = [*normalize_all(questions), *groups, *(c for g in groups.values() for c in g)]
        said = {word for group in properties.values() for word in group}
        spelled = {answer for answer in answers if answer is not None}
        return cls(
            groups=groups,
            words=[PADDING, END, *sorted({word for text in phrases for word in text.split()})],
            answers=sorted(spelled | (said - set(normalize_all(spelled)))),
            categories=categories,
        )

    @functools.cached_property
    def concepts(self) -> list[str]:
        """The concepts of all groups, in order. A word may occur in several: "orange"."""
        return [concept for group in self.groups.values() for concept in group]

    @functools.cached_property
    def concept_groups(self) -> list[int]:
        """The group of each concept."""
        return [j for j, group in enumerate(self.groups.values()) for _ in group]

    def concept_ids(self, *groups: str) -> dict[str, int]:
        """The id of each concept of these groups."""
        names = list(self.groups)
        pairs = enumerate(zip(self.concepts, self.concept_groups, strict=True))
        return {concept: i for i, (concept, j) in pairs if names[j] in groups}

    def label_ids(self, kind: str) -> dict[str, int]:
        """The concept of each known "name", "attribute" or "relation"."""
        return self.concept_ids(*(self.attribute_types if kind == "attribute" else [kind]))

    @property
    def implications(self) -> Sequence[tuple[int, int]]:
        """Pairs of concepts, of which the second holds wherever the first does."""
        return ()

    @property
    def converses(self) -> Sequence[tuple[int, int]]:
        """Pairs of relations, of which the second holds in the other direction."""
        return ()

    def meanings(self, answers: Iterable[str]) -> list[str]:
        """For each answer, the word of the concepts that it names, if it names any."""
        return normalize_all(answers)

    def answer_ids(self, texts: Iterable[str]) -> list[int]:
        """The answer that is spelled as each text, or else one that means the same, or -1."""
        texts, spelled = list(texts), {answer: i for i, answer in enumerate(self.answers)}
        meant = {meaning: i for i, meaning in enumerate(self.meanings(self.answers))}
        pairs = zip(texts, self.meanings(texts), strict=True)
        return [spelled.get(text, meant.get(meaning, -1)) for text, meaning in pairs]

    @property
    def attribute_types(self) -> list[str]:
        """The groups that hold attributes."""
        return [group for group in self.groups if group not in (NAME, CATEGORY, RELATION)]

    def unknown_labels(self, scene: Scene) -> list[str]:
        """The names, attributes and relations of `scene` that a model would ignore."""
        unknown = set()
        for groups, labels in (
            ([NAME], [item.name for item in scene.objects]),
            (self.attribute_types, [item.attributes for item in scene.objects]),
            ([RELATION], [edge.name for edge in scene.relations]),
        ):
            words = _distinct(word for label in labels for word in probabilities(label))
            unknown |= set(words) - self.concept_ids(*groups).keys()
        return sorted(unknown)

    def to_dict(self) -> dict[str, Any]:
        """The vocabulary as JSON values. Groups are pairs, because their order matters."""
        return {
            "groups": [[name, list(group)] for name, group in self.groups.items()],
            "words": list(self.words),
            "answers": list(self.answers),
            "categories": dict(self.categories),
        }

    @classmethod
    def of(cls, value: "Vocabulary | Mapping[str, Any]") -> "Vocabulary":
        """The inverse of `to_dict`. A `Vocabulary` is returned as it is."""
        if isinstance(value, Vocabulary):
            return value
        return cls(**{**value, "groups": dict(value["groups"])})


def _distinct(labels: Iterable[str]) -> list[str]:
    return sorted(set(normalize_all(set(labels))) - {""})
