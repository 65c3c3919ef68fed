"""Which type each attribute has, and which category each name belongs to."""

import dataclasses
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Self

from alignnet_io.files.paths import PathLike, local
from alignnet_io.scenes.formats import type_tables
from alignnet_io.scenes.scene import Scene

_ATTRIBUTES = {
    "activity": "cooking, drinking, driving, eating, flying, playing, reading, riding, skiing, "
    "sleeping, surfing, swimming, talking, waiting",
    "age": "old, young",
    "cleanliness": "clean, dirty, stained",
    "color": "beige, black, blond, blue, brown, cream colored, cyan, dark blue, dark brown, gold, "
    "gray, green, grey, light blue, light brown, magenta, maroon, orange, pink, purple, red, "
    "silver, tan, teal, white, yellow",
    "height": "short, tall",
    "hposition": "left, right",
    "material": "brick, ceramic, cloth, concrete, cotton, denim, glass, leather, marble, metal, "
    "paper, plastic, porcelain, rubber, silk, steel, stone, wicker, wood, wooden, wool",
    "pattern": "checkered, dotted, plaid, plain, striped",
    "pose": "crouching, jumping, kneeling, lying, running, sitting, standing, walking",
    "shape": "octagonal, oval, rectangular, round, square, triangular",
    "size": "big, giant, huge, large, little, medium, small, tiny",
    "state": "closed, empty, full, open",
    "tone": "bright, dark",
    "vposition": "bottom, top",
    "weather": "cloudy, foggy, overcast, rainy, stormy, sunny",
}
_NAMES = {
    "animal": "bear, bird, cat, cow, dog, elephant, giraffe, goat, horse, rabbit, sheep, zebra",
    "clothing": "coat, dress, glove, hat, jacket, pants, scarf, shirt, shorts, skirt, sweater",
    "container": "bag, basket, bottle, bowl, box, bucket, jar, vase",
    "device": "camera, computer, keyboard, laptop, phone, radio, television",
    "food": "apple, banana, bread, cake, carrot, cheese, cookie, pizza, rice, salad, sandwich",
    "furniture": "bed, bench, cabinet, chair, couch, desk, shelf, sofa, table",
    "person": "boy, child, girl, lady, man, woman",
    "textile": "blanket, curtain, rug, sheet, towel",
    "toy": "ball, doll, frisbee, kite, puzzle",
    "vehicle": "bicycle, bus, car, motorcycle, train, truck, van",
}
_TYPES, _CATEGORIES = (
    {kind: words.split(", ") for kind, words in table.items()} for table in (_ATTRIBUTES, _NAMES)
)
_EVERYTHING = ("thing", "object")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Ontology:
    """Knowledge about words. Case and punctuation are ignored.

    Attributes:
        attribute_types: Such as {"red": "color"}.
        categories: Such as {"cat": "animal"}. Every cat then also has the concept "animal".
    """

    attribute_types: Mapping[str, str] = dataclasses.field(default_factory=dict)
    categories: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        for field in ("attribute_types", "categories"):
            table = getattr(self, field)
            pairs = ((normalize(word), normalize(kind)) for word, kind in table.items())
            object.__setattr__(self, field, {word: kind for word, kind in pairs if word and kind})

    def __or__(self, other: "Ontology") -> "Ontology":
        """Both together; where they disagree, `other` holds."""
        return Ontology(
            attribute_types={**self.attribute_types, **other.attribute_types},
            categories={**self.categories, **other.categories},
        )

    @classmethod
    def built_in(cls) -> Self:
        """A small table of everyday words."""
        types, categories = (
            {word: kind for kind, words in table.items() for word in words}
            for table in (_TYPES, _CATEGORIES)
        )
        return cls(attribute_types=types, categories=categories)

    @classmethod
    def from_scenes(cls, scenes: Iterable[Scene]) -> Self:
        """The types that the scenes themselves give to attributes. A word keeps its first."""
        typed = [a for scene in scenes for item in scene.objects for a in item.typed_attributes]
        return cls(attribute_types={a.name: a.type for a in reversed(typed) if a.type})

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Reads a table of attribute types, or a folder laid out as GQA's ontology.

        A row is `red,color`, `color,red,green`, or GQA's `attribute;frequency;type;flags`; or each
        type heads a column; or the file is JSON. A folder holds such a table as attributes.txt,
        and may hold one of names and their categories as objects.txt.
        """
        path = local(path)
        known = _TYPES | {"colour": _TYPES["color"]}
        if not path.is_dir():
            return cls(attribute_types=type_tables.read(path, known))
        types = type_tables.read(path / "attributes.txt", known)
        names = path / "objects.txt"
        categories = type_tables.read(names, _CATEGORIES) if names.exists() else {}
        useful = {name: kind for name, kind in categories.items() if kind not in _EVERYTHING}
        return cls(attribute_types=types, categories=useful)


def normalize(text: str) -> str:
    """Lowers the case and leaves single spaces between runs of letters and digits."""
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in text.lower())
    return " ".join("".join(kept).split())
