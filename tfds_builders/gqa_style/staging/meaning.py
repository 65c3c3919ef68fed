"""What a question's words mean in the everyday ontology, and how its program is run there."""

import functools

from alignnet_io.scenes import Program, Scene, likeliest
from alignnet_io.scenes.parses import Parse
from alignnet_io.scenes.programs import Executor, Objects
from tfds_builders.grammar import programs
from tfds_builders.grammar.everyday import everyday
from tfds_builders.grammar.nouns import plural_of

_UNSTAGED = ("any", "weather", "place")  # Properties that no one object has a single value of.


@functools.cache
def senses(kind: str, phrase: str) -> frozenset[int]:
    """The concepts that a question's phrase or a scene's label may mean."""
    return frozenset(_spellings().get((kind, _bare(phrase)), ()))


@functools.cache
def _spellings() -> dict[tuple[str, str], list[int]]:
    entries = everyday().thesaurus.senses.items()
    plurals = {(kind, _bare(plural_of(w))): at for (kind, w), at in entries if kind == "name"}
    return plurals | {(kind, _bare(word)): at for (kind, word), at in entries}


def _bare(phrase: str) -> str:
    return " ".join(word for word in phrase.split() if word not in ("the", "to", "of")) or phrase


def to_program(parse: Parse) -> tuple[Program, list[int]]:
    """As `programs.to_program`, with the question's own words, which the ontology must have."""
    if parse.argument in _UNSTAGED:
        raise programs.Inexpressible(parse.argument)
    labels = list(map(parse.label, parse.instructions))
    for item, label in zip(parse.instructions, labels, strict=True):
        kind = "relation" if item.operation in programs.RELATIONS else item.operation
        if kind in (*programs.FILTERS, "relation") and not senses(kind, label):
            raise programs.Inexpressible(label)
    return programs.to_program(parse, labels)


class EverydayExecutor(Executor):
    """Runs programs with synonyms, categories and converses: a couch is a sofa, and furniture."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._labels = [
            [("name", likeliest(item.name))]
            + [("attribute", a.name) for a in item.typed_attributes]
            for item in scene.objects
        ]
        self._links = []
        for source, name, target in scene.relations:
            label = "relation", likeliest(name)
            self._links.append((source, everyday().implied(*label), target))
            self._links.append((target, everyday().implied_in_reverse(*label), source))

    def filter(self, objects: Objects, word: str) -> Objects:
        wanted, implied = senses("name", word) | senses("attribute", word), everyday().implied
        return frozenset(
            place
            for place in objects
            if not all(wanted.isdisjoint(implied(*label)) for label in self._labels[place])
        )

    def sources(self, objects: Objects, relation: str) -> Objects:
        wanted = senses("relation", relation)
        return frozenset(s for s, holds, t in self._links if t in objects and wanted & holds)

    def targets(self, objects: Objects, relation: str) -> Objects:
        wanted = senses("relation", relation)
        return frozenset(t for s, holds, t in self._links if s in objects and wanted & holds)

    def values(self, place: int, kind: str) -> set[str]:
        labels = self._labels[place]
        return {x[1] for x in labels if kind == x[0] or kind in everyday().types(*x)}
