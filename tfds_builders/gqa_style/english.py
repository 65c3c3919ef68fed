"""The little grammar that the questions need."""

from __future__ import annotations

from .world import Noun

# How a relation reads from its target: "the hat worn by the man".
PASSIVES = {
    "carrying": "carried by",
    "covering": "covered by",
    "eating": "eaten by",
    "holding": "held by",
    "watching": "watched by",
    "wearing": "worn by",
}
# Other words for an attribute, before a noun.
SYNONYMS = {"wood": "wooden", "metal": "metallic", "large": "big"}

_MEMBERS = {
    "furniture": "piece of furniture",
    "clothing": "item of clothing",
    "food": "food item",
    "footwear": "piece of footwear",
    "tableware": "piece of tableware",
}
_PLURALS = {
    "man": "men",
    "woman": "women",
    "person": "people",
    "child": "children",
    "scarf": "scarves",
    "shelf": "shelves",
    "knife": "knives",
    "leaf": "leaves",
    "foot": "feet",
    "sheep": "sheep",
}


def member_of(category: str) -> Noun:
    """Returns the noun for one member of a category: "animal", "piece of furniture"."""
    return Noun(_MEMBERS.get(category, category), category)


def plural(noun: Noun) -> str:
    """Returns the form that follows "any"."""
    if noun.number != "singular":
        return noun.name
    head, of, rest = noun.name.partition(" of ")
    if head in _PLURALS:
        head = _PLURALS[head]
    elif head.endswith("y") and head[-2:-1] not in "aeiou":
        head = f"{head[:-1]}ies"
    else:
        head += "es" if head.endswith(("s", "x", "ch", "sh")) else "s"
    return head + of + rest


def indefinite(words: str, noun: Noun) -> str:
    """Puts "a" or "an" before `words`, if their head `noun` takes one."""
    if noun.number != "singular":
        return words
    return f"an {words}" if words[0] in "aeiou" else f"a {words}"


def be(noun: Noun) -> str:
    """Returns "is" or "are"."""
    return "are" if noun.number == "plural" else "is"


def does(noun: Noun) -> str:
    """Returns "does" or "do"."""
    return "do" if noun.number == "plural" else "does"
