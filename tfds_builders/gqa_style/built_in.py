"""The built-in world. Any change here needs a new version of the dataset."""

from __future__ import annotations

from tfds_builders.grammar.grounded.world import Name, Rule, Trait, Weighted, World

_NAMES = {
    "person": "man woman boy girl",
    "animal": "cat dog rabbit bird goat horse",
    "food": "apple banana carrot sandwich cake cookie",
    "furniture": "table chair sofa bed desk bench",
    "vehicle": "car bus truck bicycle van",
    "clothing": "shirt jacket hat scarf coat",
    "container": "bowl box basket bag bucket",
    "device": "phone laptop camera radio",
    "toy": "ball kite doll puzzle",
    "textile": "blanket towel sheet",
}
SYNONYMS = {"wood": "wooden", "metal": "metallic", "large": "big"}
ASKED_AS = {"pose": "activity"}
_COLORS = "white black gray brown red green blue yellow"
_LARGE = "person animal furniture vehicle"
_PORTABLE = "food container device toy"


def _of(categories: str) -> frozenset[str]:
    return frozenset(categories.split())


def _trait(kind: str, values: str, categories: str, chance: float) -> Trait:
    return Trait(kind, Weighted((value, 1) for value in values.split()), _of(categories), chance)


def world() -> World:
    """Returns 48 names in 10 categories, with their attributes and their relations."""
    traits = [
        _trait("size", "small large", f"animal furniture vehicle {_PORTABLE}", 0.6),
        _trait("age", "young old", "person", 0.7),
        _trait("pose", "standing sitting walking sleeping", "person animal", 0.8),
        _trait("pattern", "striped dotted checkered plain", "clothing textile", 0.7),
        _trait("color", f"{_COLORS} pink purple", "furniture vehicle clothing textile", 0.9),
        _trait("color", f"{_COLORS} pink purple", "container device toy", 0.9),
        _trait("color", "white black gray brown", "animal", 0.9),
        _trait("color", "white brown red green yellow", "food", 0.9),
        _trait("material", "wood metal plastic leather wicker", "furniture container toy", 0.8),
        _trait("material", "metal plastic", "device", 0.6),
        _trait("material", "cotton wool silk leather", "clothing textile", 0.7),
    ]
    rules = [
        Rule("on", _of(f"animal {_PORTABLE}"), _of("furniture"), "above", 5),
        Rule("under", _of("animal container toy"), _of("furniture"), "below", 2),
        Rule("in", _of("food device toy clothing"), _of("container"), "within", 5),
        Rule("in", _of("person animal container"), _of("vehicle"), "within", 2),
        Rule("covering", _of("textile"), _of("furniture vehicle container"), "above", 1),
        Rule("wearing", _of("person"), _of("clothing"), "carrying", 4),
        Rule("holding", _of("person"), _of(_PORTABLE), "carrying", 3),
        Rule("eating", _of("person animal"), _of("food"), "carrying", 1.5),
        Rule("watching", _of("person animal"), _of("person animal vehicle"), "beside", 1),
        Rule("near", _of(_LARGE), _of(_LARGE), "beside", 1),
        Rule("behind", _of(_LARGE), _of(_LARGE), "beside", 0.5),
        Rule("in front of", _of(_LARGE), _of(_LARGE), "beside", 0.5),
    ]
    # Furniture and people hold the other things, so scenes need more of them.
    weights = {"furniture": 1.5, "person": 2.0, "animal": 0.8, "vehicle": 0.7}
    names = [
        Name(word, category, weights.get(category, 1.0))
        for category, words in _NAMES.items()
        for word in words.split()
    ]
    return World(names, traits, rules, (6, 12), _of(_LARGE), _of("food animal"), SYNONYMS, ASKED_AS)
