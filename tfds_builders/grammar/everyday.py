"""Reads the everyday ontology from the files in `words/`.

A row of names.txt, attributes.txt or relations.txt is `parents: concept, concept, ...`.

- A concept is its synonyms, parted by "/". It is known by the first, so a later row may give it
  more parents. A tag tells two meanings of a word apart: "mouse#animal".
- A name that ends in "*" is not counted ("rice"), and one in "+" is always plural ("jeans").
- A name of several words is a kind of its last word, unless it starts with "!" ("!hot dog").
- A parent is a concept of the same file, an attribute ("=male"), a name ("&sport"), or a property
  ("@color").
- `a <> b` says that each relation is the other's converse, and `a > b` says it of b alone.
"""

import collections
import functools
from collections.abc import Iterator, Sequence, Set
from importlib import resources
from typing import NamedTuple

from alignnet_io.scenes.thesaurus import Concept, Thesaurus

# After these, a verb means what it does with a direct object: "holding onto", "riding on".
_EMPTY_PARTICLES = ("onto", "up", "on")
_OTHER_KINDS = {"=": "attribute", "&": "name"}
PRONOUNS = {
    *("who", "whom", "whose", "someone", "somebody", "anyone", "anybody", "nobody"),
    *("everyone", "everybody"),
}


class Verb(NamedTuple):
    """A verb's forms. Those that it lacks are empty: "parked" has only `participle`.

    Attributes:
        subject: The category of what does it, or "any".
        prepositions: What may follow it. "" stands for a direct object.
    """

    subject: str
    base: str
    third_person: str
    participle: str
    passive: str
    prepositions: tuple[str, ...]

    @property
    def active_forms(self) -> list[str]:
        """Those that it has of "hold", "holds" and "holding"."""
        return [form for form in (self.base, self.third_person, self.participle) if form]


class Everyday:
    """The thesaurus, and what a grammar needs to know besides. Concepts go by their places.

    Attributes:
        uncounted: Names such as "rice".
        always_plural: Names such as "jeans".
        implied: As the thesaurus's, but remembered. So are `implied_in_reverse` and `types`.
        siblings: For a concept, the others with a parent or a type of its own; or else all others
            of its kind.
    """

    def __init__(
        self, thesaurus: Thesaurus, verbs: Sequence[Verb], uncounted: Set[str], plural: Set[str]
    ) -> None:
        self.thesaurus, self.verbs = thesaurus, verbs
        self.uncounted, self.always_plural = uncounted, plural
        self.implied = functools.cache(thesaurus.implied)
        self.implied_in_reverse = functools.cache(thesaurus.implied_in_reverse)
        self.types = functools.cache(thesaurus.types)
        self.siblings = functools.cache(self._siblings)
        self._of_kind = collections.defaultdict[str, list[int]](list)
        self._narrower = collections.defaultdict[int, list[int]](list)
        self._families = collections.defaultdict[tuple[str, int | str], list[int]](list)
        self._values = collections.defaultdict[str, list[int]](list)
        for place, concept in enumerate(thesaurus.concepts):
            self._index(place, concept)

    def _index(self, place: int, concept: Concept) -> None:
        self._of_kind[concept.kind].append(place)
        for ancestor in self.thesaurus.ancestors[place]:
            if self.thesaurus.concepts[ancestor].kind == concept.kind:
                self._narrower[ancestor].append(place)
        for family in _families(concept):
            self._families[family].append(place)
        if concept.kind == "attribute":
            for name in self.types(concept.kind, concept.words[0]):
                self._values[name].append(place)
        elif concept.kind == "name" and concept.parents:
            self._values["name"].append(place)

    def of_kind(self, kind: str) -> list[int]:
        """All names, attributes or relations."""
        return self._of_kind[kind]

    def narrower(self, place: int) -> list[int]:
        """The concepts of its own kind that one covers, itself included."""
        return self._narrower[place]

    def values_of(self, name: str) -> list[int]:
        """The attributes that are values of a property. For "name", all names in a category."""
        return self._values[name]

    def _siblings(self, place: int) -> list[int]:
        concept = self.thesaurus.concepts[place]
        alike = {other for family in _families(concept) for other in self._families[family]}
        return sorted(alike - {place} or {*self.of_kind(concept.kind)} - {place})

    def labels_of(self, place: int) -> list[str]:
        """The words for a concept that a scene or a noun phrase may have."""
        words = self.thesaurus.concepts[place].words
        return [word for word in words if word not in PRONOUNS] or list(words)


def _families(concept: Concept) -> list[tuple[str, int | str]]:
    families: list[int | str] = [*concept.parents, *concept.types]
    return [(concept.kind, family) for family in families]


@functools.cache
def everyday(casual: bool = False) -> Everyday:
    """The built-in ontology. The shipped reader's also has the `casual` words."""
    draft = _Draft()
    for kind in ("attribute", "name", "relation"):
        for row in _rows(f"{kind}s.txt"):
            draft.add_row(kind, row)
    for row in _rows("casual.txt") if casual else ():
        draft.add_row(*row.split("; "))
    draft.link_compounds()
    verbs = tuple(map(draft.add_verb, _rows("verbs.txt")))
    return Everyday(draft.finish(), verbs, draft.marked["*"], draft.marked["+"])


def _rows(name: str) -> Iterator[str]:
    text = (resources.files(__package__) / "words" / name).read_text(encoding="utf-8")
    return (line for line in text.splitlines() if line and not line.startswith("#"))


_Key = tuple[str, str]  # A concept's kind, and its first word with any tag.


class _Draft:
    """Concepts that are still being described. Each field of a concept is an ordered set."""

    def __init__(self) -> None:
        self._fields: dict[_Key, dict[str, dict]] = {}
        self.marked: dict[str, set[str]] = {"*": set(), "+": set(), "!": set()}

    def add_row(self, kind: str, row: str) -> None:
        if ">" in row:
            first, second = (self._concept(kind, side.strip(" <")) for side in row.split(">"))
            self._link(first, "converses", second)
            if "<" in row:
                self._link(second, "converses", first)
            return
        parents, _, members = row.partition(":")
        for member in members.split(","):
            key = self._concept(kind, member.strip())
            for parent in filter(None, map(str.strip, parents.split(","))):
                if parent.startswith("@"):
                    self._link(key, "types", parent[1:])
                elif parent[0] in _OTHER_KINDS:
                    self._link(key, "parents", self._concept(_OTHER_KINDS[parent[0]], parent[1:]))
                else:
                    self._link(key, "parents", self._concept(kind, parent))

    def link_compounds(self) -> None:
        """Makes "fire truck" a kind of truck."""
        for kind, word in list(self._fields):
            head = (kind, word.rpartition(" ")[2])
            is_compound = kind == "name" and " " in word and word not in self.marked["!"]
            if is_compound and head in self._fields:
                self._link((kind, word), "parents", head)

    def add_verb(self, row: str) -> Verb:
        subject, spelled, particles = map(str.strip, row.split(";"))
        forms = spelled.split()
        base, third, participle, passive = [*forms, ""][:4] if forms[1:] else ["", "", spelled, ""]
        marked = [particle.strip() for particle in particles.split(",")]
        prepositions = tuple(particle.strip("!-") for particle in marked)
        verb = Verb(subject, base, third, participle, passive, prepositions)
        if "" in prepositions:
            self._add_transitive(verb)
        for particle in marked:
            if particle != "-":
                self._add_with_preposition(verb, particle.lstrip("!"), not particle.startswith("!"))
        return verb

    def _add_transitive(self, verb: Verb) -> None:
        """Adds "holding", and "held by" as its converse."""
        key = self._concept("relation", "/".join(verb.active_forms))
        if verb.subject != "any" and verb.base != "wear":
            self._link(key, "types", "activity")
        if verb.passive:
            by = self._concept("relation", f"{verb.passive} by")
            self._link(key, "converses", by)
            self._link(by, "converses", key)

    def _add_with_preposition(self, verb: Verb, preposition: str, is_place: bool) -> None:
        """Adds "sitting on top of". If it is a place, that implies "on top of" and "sitting on"."""
        first, place = verb.active_forms[0], self._preposition(preposition)
        synonyms = self._fields[place]["words"] if place else ()
        words = [f"{form} {preposition}" for form in verb.active_forms]
        words += [f"{verb.participle} {synonym}" for synonym in synonyms]
        key = self._concept("relation", "/".join(words))
        if place and is_place:
            self._link(key, "parents", place)
            for _, wider in self._fields[place]["parents"]:
                if wider in verb.prepositions:
                    self._link(key, "parents", self._concept("relation", f"{first} {wider}"))
        if "" in verb.prepositions and preposition in _EMPTY_PARTICLES:
            self._link(key, "parents", self._concept("relation", first))
        if verb.base:
            self._link(key, "types", "activity")

    def finish(self) -> Thesaurus:
        places = {key: place for place, key in enumerate(self._fields)}
        concepts = [
            Concept(
                kind,
                tuple(fields["words"]),
                tuple(places[key] for key in fields["parents"]),
                tuple(fields["types"]),
                tuple(places[key] for key in fields["converses"]),
            )
            for (kind, _), fields in self._fields.items()
        ]
        return Thesaurus(concepts)

    def _preposition(self, word: str) -> _Key | None:
        relations = ((key, fields) for key, fields in self._fields.items() if key[0] == "relation")
        return next((key for key, fields in relations if word in fields["words"]), None)

    def _concept(self, kind: str, spelled: str) -> _Key:
        synonyms = spelled.split("/")
        key = kind, synonyms[0].strip("!*+")
        self._fields.setdefault(key, {"words": {}, "parents": {}, "types": {}, "converses": {}})
        for synonym in synonyms:
            word = synonym.strip("!*+").partition("#")[0]
            self._link(key, "words", word)
            for mark, words in self.marked.items():
                if mark in synonym:
                    words.add(word)
        return key

    def _link(self, key: _Key, field: str, value: object) -> None:
        self._fields[key][field][value] = None
