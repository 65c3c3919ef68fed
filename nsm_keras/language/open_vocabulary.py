"""A vocabulary that goes on past its concepts, into a table of word vectors."""

import collections
import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import tensorflow as tf

from alignnet_io.scenes import Ontology
from alignnet_io.scenes.thesaurus import KINDS, Concept, Thesaurus
from nsm_keras.data.examples import Example
from nsm_keras.data.text import normalize_all, stem
from nsm_keras.language.vocabulary import CATEGORY, NAME, OTHER, RELATION, Vocabulary
from nsm_keras.trace import UNKNOWN


@dataclasses.dataclass(frozen=True, kw_only=True)
class OpenVocabulary(Vocabulary):
    """Its concepts are those of a thesaurus, each under its usual word.

    Its `words` are only those that the decoder learns an embedding for. Its `answers` hold one
    spelling of each meaning.

    Attributes:
        thesaurus: The concepts' synonyms, and what each implies.
        entries: The words and phrases that have a vector, after "", whose vector is zero.
    """

    thesaurus: Thesaurus
    entries: Sequence[str]

    @classmethod
    def from_thesaurus(
        cls, thesaurus: Thesaurus, entries: Sequence[str], words: Sequence[str]
    ) -> Self:
        """A vocabulary whose answers are its names and attributes, and `UNKNOWN`."""
        groups = _groups(thesaurus)
        said = {word for name, group in groups.items() if name != RELATION for word in group}
        answers = sorted({UNKNOWN, *said})
        return cls(
            groups=groups, words=words, answers=answers, thesaurus=thesaurus, entries=entries
        )

    def extended(self, examples: Sequence[Example], ontology: Ontology) -> Self:
        """With the examples' new labels as concepts, and answers as they most often spell them."""
        thesaurus = self.thesaurus.extended(ontology)
        seen = Vocabulary.from_examples(examples, Ontology(), positions=False).groups
        concepts = list(thesaurus.concepts)
        for kind, group in zip(KINDS, (NAME, OTHER, RELATION), strict=True):
            labels = seen.get(group, [])
            for label, singular in zip(labels, _singulars(labels), strict=True):
                if {(kind, label), (kind, singular)}.isdisjoint(thesaurus.senses):
                    head = thesaurus.senses.get((kind, singular.split()[-1]), [])
                    concepts.append(Concept(kind, (label,), tuple(head[:1])))
        larger = self.from_thesaurus(Thesaurus(concepts), self.entries, self.words)
        given = collections.Counter(e.answer for e in examples if e.answer is not None)
        texts = [*larger.answers, *self.answers, *sorted(given, key=given.__getitem__)]
        spellings = dict(zip(larger.meanings(texts), texts, strict=True))
        return dataclasses.replace(larger, answers=sorted(spellings.values()))

    def meanings(self, answers: Iterable[str]) -> list[str]:
        """The usual word for each answer: "couch" for "Sofas"."""
        texts, usual = normalize_all(answers), self._usual_words
        pairs = zip(texts, _singulars(texts), strict=True)
        return [usual.get(text) or usual.get(singular) or text for text, singular in pairs]

    def label_ids(self, kind: str) -> dict[str, int]:
        """The concept of each spelling of a name, an attribute or a relation."""
        ids, concepts = self._ids[kind], self.thesaurus.concepts
        senses = self.thesaurus.senses.items()
        return {w: ids[concepts[at[0]].words[0]] for (k, w), at in senses if k == kind} | ids

    @functools.cached_property
    def implications(self) -> list[tuple[int, int]]:
        """See `Vocabulary`. The names that a name implies are categories."""
        ids = self._ids | {NAME: self.concept_ids(CATEGORY)}
        return [
            (i, ids[other.kind][other.words[0]])
            for kind in KINDS
            for word, i in self._ids[kind].items()
            for other in self._concepts(self.thesaurus.implied(kind, word))
            if (other.kind, other.words[0]) != (kind, word) and other.words[0] in ids[other.kind]
        ]

    @functools.cached_property
    def converses(self) -> list[tuple[int, int]]:
        """See `Vocabulary`."""
        ids = self._ids[RELATION]
        return [
            (i, ids[other.words[0]])
            for word, i in ids.items()
            for other in self._concepts(self.thesaurus.implied_in_reverse(RELATION, word))
        ]

    def to_dict(self) -> dict[str, Any]:
        own = {"thesaurus": self.thesaurus.to_list(), "entries": list(self.entries)}
        return super().to_dict() | own

    @classmethod
    def of(cls, value: Vocabulary | Mapping[str, Any]) -> Vocabulary:
        """The inverse of `to_dict`, for either kind of vocabulary."""
        if isinstance(value, Vocabulary) or "thesaurus" not in value:
            return Vocabulary.of(value)
        thesaurus = Thesaurus.from_list(value["thesaurus"])
        return cls(**{**value, "groups": dict(value["groups"]), "thesaurus": thesaurus})

    @functools.cached_property
    def _ids(self) -> dict[str, dict[str, int]]:
        groups = ([NAME], self.attribute_types, [RELATION])
        return {kind: self.concept_ids(*own) for kind, own in zip(KINDS, groups, strict=True)}

    @functools.cached_property
    def _usual_words(self) -> dict[str, str]:
        """Relations keep their spelling, since "left" and "front" are answers of their own."""
        concepts = [c for c in self.thesaurus.concepts if c.kind != RELATION]
        synonyms = {word: c.words[0] for c in reversed(concepts) for word in c.words}
        return synonyms | {c.words[0]: c.words[0] for c in concepts}

    def _concepts(self, places: Iterable[int]) -> list[Concept]:
        return [self.thesaurus.concepts[place] for place in sorted(places)]


def _groups(thesaurus: Thesaurus) -> dict[str, list[str]]:
    """An attribute of several types goes into the group of its first."""
    groups: dict[tuple[str, str], str] = {}
    categories = set()
    for place, concept in enumerate(thesaurus.concepts):
        above = [thesaurus.concepts[i] for i in sorted(thesaurus.ancestors[place] - {place})]
        categories |= {other.words[0] for other in above if other.kind == NAME}
        types = [name for other in (concept, *above) for name in other.types]
        types = [name for name in types if name not in (NAME, CATEGORY, RELATION)]
        group = [*types, OTHER][0] if concept.kind == "attribute" else concept.kind
        groups.setdefault((concept.kind, concept.words[0]), group)
    order = [NAME, CATEGORY, *sorted({*groups.values()} - {NAME, RELATION}), RELATION]
    members: dict[str, list[str]] = {name: [] for name in order} | {CATEGORY: sorted(categories)}
    for (_, word), group in groups.items():
        members[group].append(word)
    return {name: words for name, words in members.items() if words}


def _singulars(texts: Sequence[str]) -> list[str]:
    return [text.decode() for text in stem(tf.constant(texts, tf.string)).numpy()]
