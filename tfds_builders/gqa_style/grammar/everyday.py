"""Reads the everyday ontology from the files in `words/`.

A row of names.txt, attributes.txt or relations.txt is `parents: concept, concept, ...`.

- A concept is its synonyms, parted by "/". It is known by the first, so a later row may give it
  more parents. A tag tells two meanings of a word apart: "mouse#animal".
- A name that ends in "*" is not counted ("rice"), and one in "+" is always plural ("jeans").
- A name of several words is a kind of its last word, unless it starts with "!" ("!hot dog").
- A parent is a concept of the same file, an attribute ("=male"), or a property ("@color").
- `a <> b` says that each relation is the other's converse, and `a > b` says it of b alone.
"""

import dataclasses
import functools
from collections.abc import Iterator
from importlib import resources
from typing import NamedTuple

from alignnet_io.scenes.thesaurus import Concept, Thesaurus

# After these, a verb means what it does with a direct object: "holding onto", "riding on".
_EMPTY_PARTICLES = ("onto", "up", "on")
PRONOUNS = {"who", "whom", "someone", "somebody", "anyone", "anybody", "nobody", "whose"}
PRONOUNS |= {"everyone", "everybody"}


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


@dataclasses.dataclass(frozen=True)
class Everyday:
    """The thesaurus, and what a grammar needs to know besides."""

    thesaurus: Thesaurus
    verbs: tuple[Verb, ...]
    uncounted: frozenset[str]
    always_plural: frozenset[str]

    @functools.cache  # noqa: B019  (There is one instance.)
    def kinds_of(self, kind: str, word: str) -> tuple[Concept, ...]:
        """The concepts of one kind that a word covers, itself included."""
        thesaurus = self.thesaurus
        senses = thesaurus.senses[kind, word]
        pairs = zip(thesaurus.concepts, thesaurus.ancestors, strict=True)
        return tuple(c for c, above in pairs if c.kind == kind and not above.isdisjoint(senses))

    @functools.cache  # noqa: B019
    def values_of(self, name: str) -> tuple[Concept, ...]:
        """The attributes that are values of a property. For "name", all names in a category."""
        if name == "name":
            return tuple(c for c in self.thesaurus.concepts if c.kind == name and c.parents)
        attributes = (c for c in self.thesaurus.concepts if c.kind == "attribute")
        return tuple(c for c in attributes if name in self.thesaurus.types(c.kind, c.words[0]))

    @functools.cache  # noqa: B019
    def siblings(self, place: int) -> list[int]:
        """The other concepts with a parent or a type of this one's; or else all of its kind."""
        concepts = self.thesaurus.concepts
        family = {*concepts[place].parents, *concepts[place].types}
        alike = [i for i, c in enumerate(concepts) if c.kind == concepts[place].kind and i != place]
        return [i for i in alike if family & {*concepts[i].parents, *concepts[i].types}] or alike

    @functools.cache  # noqa: B019
    def place_of(self, concept: Concept) -> int:
        """A concept's place in the thesaurus."""
        return self.thesaurus.concepts.index(concept)

    def labels_of(self, place: int) -> list[str]:
        """The words for a concept that a scene or a noun phrase may have."""
        words = self.thesaurus.concepts[place].words
        return [word for word in words if word not in PRONOUNS] or list(words)

    def __hash__(self) -> int:
        return id(self)


@functools.cache
def everyday() -> Everyday:
    """The built-in ontology."""
    draft = _Draft()
    for kind in ("attribute", "name", "relation"):
        for row in _rows(f"{kind}s.txt"):
            draft.add_row(kind, row)
    draft.link_compounds()
    verbs = tuple(map(draft.add_verb, _rows("verbs.txt")))
    marked = draft.marked
    return Everyday(draft.finish(), verbs, frozenset(marked["*"]), frozenset(marked["+"]))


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
                elif parent.startswith("="):
                    self._link(key, "parents", self._concept("attribute", parent[1:]))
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
        active = [form for form in (base, third, participle) if form]
        prepositions = [particle.strip() for particle in particles.split(",")]
        if "-" in prepositions:
            plain = self._concept("relation", "/".join(active))
            if passive:
                by = self._concept("relation", f"{passive} by")
                self._link(plain, "converses", by)
                self._link(by, "converses", plain)
        for marked in (particle for particle in prepositions if particle != "-"):
            preposition = marked.lstrip("!")
            place = self._preposition(preposition)
            synonyms = self._fields[place]["words"] if place else ()
            words = [f"{form} {preposition}" for form in active]
            words += [f"{participle} {synonym}" for synonym in synonyms]
            key = self._concept("relation", "/".join(words))
            if place and marked == preposition:
                self._link(key, "parents", place)
                for _, wider in self._fields[place]["parents"]:
                    if wider in prepositions:
                        self._link(
                            key, "parents", self._concept("relation", f"{active[0]} {wider}")
                        )
            if "-" in prepositions and preposition in _EMPTY_PARTICLES:
                self._link(key, "parents", plain)
            if base:
                self._link(key, "types", "activity")
        if "-" in prepositions and subject != "any" and base != "wear":
            self._link(plain, "types", "activity")
        bare = tuple(preposition.strip("!-") for preposition in prepositions)
        return Verb(subject, base, third, participle, passive, bare)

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
