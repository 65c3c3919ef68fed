"""What there is to say about one scene, and what might have been so instead."""

from __future__ import annotations

import random
from typing import NamedTuple

from alignnet_io.scenes import Attribute, Scene, likeliest, programs

from .world import LEFT_OF, OPPOSITES, RIGHT_OF, Name, World

_DRAWS = 10  # For a word that differs from the true one.


class Unsuitable(Exception):
    """The question being drawn does not work on this scene; draw another."""


class Link(NamedTuple):
    """A relation, seen from one of its ends."""

    relation: str
    other: int
    is_source: bool  # Whether the end that it is seen from is the source.


class Facts:
    """A scene, indexed by the places of its objects.

    Attributes:
        names: Each object's.
        attributes: Each object's, in the order of the world's traits.
        halves: For each object, the halves of the picture that it is in, if it has a box.
        links: Each object's.
        look_alikes: The objects that only a relation can tell from some other.
    """

    def __init__(self, world: World, scene: Scene) -> None:
        self.world, self.scene = world, scene
        self.executor = programs.Executor(scene, world.categories)
        self.names = [world.name[likeliest(item.name)] for item in scene.objects]
        self.attributes: list[list[Attribute]] = []
        self.halves: list[list[Attribute]] = []
        for item, name in zip(scene.objects, self.names, strict=True):
            own = {attribute.type: attribute for attribute in item.typed_attributes}
            self.attributes.append([own[t] for t in world.traits_of[name.category] if t in own])
            self.halves.append([own[t] for t in programs.POSITION_TYPES if t in own])
        looks = list(zip(self.names, self.attributes, self.halves, strict=True))
        self.look_alikes = {place for place, look in enumerate(looks) if looks.count(look) > 1}
        self.links: list[list[Link]] = [[] for _ in scene.objects]
        for source, relation, target in scene.relations:
            self.links[source].append(Link(likeliest(relation), target, True))
            self.links[target].append(Link(likeliest(relation), source, False))

    def follow(self, link: Link) -> programs.Objects:
        """Every object that is related to the link's other end in the same way."""
        walk = self.executor.sources if link.is_source else self.executor.targets
        return walk(frozenset([link.other]), link.relation)

    def other_name(self, place: int, rng: random.Random) -> Name:
        """Another name in an object's category, drawn as the scenes' own are."""
        name = self.names[place]
        for _ in range(_DRAWS):
            other = self.world.names_in(frozenset([name.category])).draw(rng)
            if other != name and other.word != other.category:
                return other
        raise Unsuitable

    def other_value(self, place: int, attribute: Attribute, rng: random.Random) -> str:
        """Another value of an attribute's type, drawn as the scenes' own are."""
        values = self.world.traits_of[self.names[place].category][attribute.type].values
        for _ in range(_DRAWS):
            if (value := values.draw(rng)) != attribute.name:
                return value
        raise Unsuitable

    def opposites(self, place: int, link: Link) -> list[Link]:
        """The link with the opposite relation, if there is one that the world allows."""
        opposite = link._replace(relation=OPPOSITES.get(link.relation, ""))
        return [opposite] if opposite.relation and self._is_possible(place, opposite) else []

    def other_links(self, place: int, link: Link) -> list[Link]:
        """The relations that an object could have had instead of `link`."""
        # Between objects that are not level, left and right have no edge and yet are not false.
        others = () if link.relation in (LEFT_OF, RIGHT_OF) else range(len(self.names))
        moved = [Link(link.relation, i, link.is_source) for i in others if i != link.other]
        return self.opposites(place, link) + [x for x in moved if self._is_possible(place, x)]

    def _is_possible(self, place: int, link: Link) -> bool:
        source, target = (place, link.other) if link.is_source else (link.other, place)
        return self.world.allows(self.names[source], link.relation, self.names[target])
