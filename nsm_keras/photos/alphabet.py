"""The concepts that a photo is described in, which the slides call the machine's alphabet.

The names come from the shipped model's thesaurus. The files in `words/` list the attributes, and
say what may have each. `embeddings.npz` holds what the two text towers make of every label, so
that no photo has to wait for them.
"""

import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from alignnet_io.files import store
from alignnet_io.scenes.thesaurus import Thesaurus
from alignnet_vision.detector import Detector
from alignnet_vision.labels import Labels
from alignnet_vision.selection import Search
from alignnet_vision.towers.detr import CLASSES

PRIORS = ("usual", "commonest", "background", "part")
SCENE = "scene"
PEOPLE = ("man", "woman", "boy", "girl")
GENDERS = {"male": (1.0, 0.0, 1.0, 0.0), "female": (0.0, 1.0, 0.0, 1.0)}  # Of each of those.
RELATIONS = (  # Each comes after those that it implies.
    *("near", "next to", "above", "below", "behind", "in front of", "on", "in", "at", "with"),
    *("have", "touching", "covering", "attached to", "against", "wearing", "holding", "carrying"),
    *("riding", "driving", "pulling", "using", "eating", "looking at", "playing with"),
    *("sitting on", "standing on", "lying on", "parked on"),
)
PLAYING = "playing"  # From each person to the scene, if that shows a sport.
# Broad kinds of object, by which what is learned of one name carries over to others.
KINDS = (
    *("person", "animal", "clothing", "accessory", "body part", "furniture", "vehicle", "plant"),
    *("food, drink", "container", "tableware", "utensil, tool", "device", "appliance", "toy"),
    *("equipment", "building", "structure", "place", "textile, pillow", "decoration", "fixture"),
    *("sign, light", "bag, luggage", "hat, helmet, glasses", "footwear", "sky, cloud"),
    *("ground, floor, grass, snow, sand, dirt, water, road, sidewalk", "wall, window, door"),
    *("table, desk, counter, shelf", "chair, couch, bench, bed", "bicycle, motorcycle, horse"),
)
_SEARCH_PRIORS = 1.0, 1.0, 1.5, -1.0  # The logit of each of `PRIORS` when objects are chosen.
# Attributes that the machine reads from an object's box or name. A score would overrule that.
IMPLIED = ("left", "right", "top", "bottom", "middle", "front", "back", "male", "female", "adult")
NAME_PROMPTS, ATTRIBUTE_PROMPTS = ("a photo of a _",), ("a _ object",)
EMBEDDINGS = Path(__file__).parent / "embeddings.npz"
_WORDS = Path(__file__).parent / "words"
_SHIPPED_MODEL = Path(__file__).parents[1] / "tree" / "pretrained"
# All that the built-in alphabet is read from.
FILES = (EMBEDDINGS, *sorted(_WORDS.glob("*.txt")), _SHIPPED_MODEL / "config.json")


class AttributeRow(NamedTuple):
    """Values that exclude each other: see `words/attributes.txt`."""

    holders: str
    prompts: list[str]
    usual: list[str]
    others: list[str]

    @property
    def values(self) -> list[str]:
        """The usual ones, and then the others."""
        return self.usual + self.others


@dataclasses.dataclass(frozen=True, eq=False)
class Alphabet:
    """Every label, with what is known of it before a photo is seen.

    Attributes:
        names: Those of objects.
        attributes: The values of each of `attribute_rows` in turn. A word may be in several.
        spare: The thesaurus's other attributes, which are scored only if a question has them.
        added: The user's own names, which count as usual.
    """

    names: Labels
    attributes: Labels
    spare: Labels
    added: tuple[str, ...] = ()

    @classmethod
    def embed(cls, models: Detector) -> Self:
        """Makes the built-in alphabet anew."""
        rows = [models.embed(row.values, row.prompts) for row in attribute_rows()]
        attributes = functools.reduce(Labels.concatenate, rows)
        never = {word for prior, words in _word_rows("names") if prior == "never" for word in words}
        names = [word for word in _usual_words("name") if word not in never]
        scored = attributes.words + IMPLIED
        spare = [word for word in _usual_words("attribute") if word not in scored]
        return cls(
            models.embed(names, NAME_PROMPTS), attributes, models.embed(spare, ATTRIBUTE_PROMPTS)
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads what `save` wrote."""
        with np.load(path, allow_pickle=False) as stored:
            names, attributes, spare = (
                Labels.normalized(
                    stored[f"{part}_words"].tolist(),
                    stored[f"{part}_owl"],
                    stored[f"{part}_siglip"],
                )
                for part in ("names", "attributes", "spare")
            )
        return cls(names, attributes, spare)

    def save(self, path: Path) -> None:
        """Writes the embeddings, in 16 bits."""
        arrays: dict = {}
        for part in ("names", "attributes", "spare"):
            words, owl, siglip = getattr(self, part)
            arrays[f"{part}_words"] = np.array(words)
            arrays[f"{part}_owl"], arrays[f"{part}_siglip"] = np.float16(owl), np.float16(siglip)
        with path.open("wb") as file:
            np.savez_compressed(file, **arrays)

    def with_names(self, names: Labels) -> Self:
        """This alphabet and the user's names."""
        new = names.select([word for word in names.words if word not in self.names.words])
        added = self.added + names.words
        return dataclasses.replace(self, names=self.names.concatenate(new), added=added)

    @functools.cached_property
    def covered_names(self) -> frozenset[str]:
        """Those that a graph settles: its own, and through the thesaurus their categories."""
        listed = (word for kind, word in thesaurus().senses if kind == "name")
        return frozenset({*self.names.words, *listed, SCENE})

    @functools.cached_property
    def covered_attributes(self) -> frozenset[str]:
        """Those that a graph states, or that the machine reads from its boxes and names."""
        return frozenset(self.attributes.words + IMPLIED + PEOPLE)

    @functools.cached_property
    def on_request(self) -> Labels:
        """Other attributes that need no text tower: the spare ones, and names, as in "toy car"."""
        labels = self.names.concatenate(self.spare)
        return labels.select(sorted(set(labels.words) - self.covered_attributes))

    @functools.cached_property
    def name_priors(self) -> np.ndarray:
        """[names, PRIORS] 1 where a name has that prior."""
        listed = {word: prior for prior, words in _word_rows("names") for word in words}
        listed |= dict.fromkeys(self.added, PRIORS[0])
        rows = [[listed.get(word) == prior for prior in PRIORS] for word in self.names.words]
        return np.array(rows, np.float32)

    @functools.cached_property
    def kinds(self) -> np.ndarray:
        """[names, `KINDS`] 1 where a name is of that kind."""
        return np.stack([self.members(kind) for kind in KINDS], axis=1)

    @functools.cached_property
    def classes(self) -> np.ndarray:
        """[names, DETR's classes] 1 where DETR would give that class to what has a name."""
        listed = dict(_word_rows("classes"))
        columns = [self.members(", ".join(listed.get(name, [name]))) for name in CLASSES]
        return np.stack(columns, axis=1)

    @functools.cached_property
    def search(self) -> Search:
        """What the detector looks for."""
        kinds = _shares(np.column_stack([self.kinds, 1 - self.kinds.max(axis=1)]))
        priors = self.name_priors @ np.array(_SEARCH_PRIORS, np.float32)
        return Search(self.names.owl, priors, kinds, _shares(self.classes.T @ kinds))

    @functools.cached_property
    def centred_names(self) -> np.ndarray:
        """[names, width] SigLIP's embeddings, less the mean of the built-in ones."""
        return self.names.siglip - built_in().names.siglip.mean(axis=0)

    @functools.cached_property
    def typical(self) -> np.ndarray:
        """[names, attributes] 1 where `words/typical.txt` expects that value of such an object."""
        typical = np.zeros([len(self.names.words), len(self.attributes.words)], np.float32)
        for value, holders in _rows("typical", ":"):
            is_value = np.array(self.attributes.words) == value
            typical[:, is_value] = self.members(holders)[:, None]
        return typical

    @functools.cached_property
    def kinship(self) -> np.ndarray:
        """[names, attributes] the product of the two texts' embeddings, each less their mean."""
        names, attributes = (x.siglip - x.siglip.mean(0) for x in (self.names, self.attributes))
        return names @ attributes.T

    def members(self, categories: str) -> np.ndarray:
        """[names] 1 for those in any of "animal, food", or in none of "not animal, food"."""
        if categories in ("any", SCENE):
            return np.full(len(self.names.words), categories == "any", np.float32)
        listed = _split(categories.removeprefix("not "))
        wanted = [thesaurus().senses["name", word][0] for word in listed]
        is_listed = self._implied[:, wanted].any(axis=1)
        return (is_listed != categories.startswith("not ")).astype(np.float32)

    @functools.cached_property
    def _implied(self) -> np.ndarray:
        """[names, concepts] what holds of each name. An unknown one goes by its last word."""
        implied = functools.partial(thesaurus().implied, "name")
        table = np.zeros([len(self.names.words), len(thesaurus().concepts)], bool, order="F")
        for row, word in zip(table, self.names.words, strict=True):
            row[list(implied(word) or implied(word.split()[-1]))] = True
        return table


@functools.cache
def built_in() -> Alphabet:
    """The alphabet that ships with the package."""
    return Alphabet.load(EMBEDDINGS)


@functools.cache
def thesaurus() -> Thesaurus:
    """That of the shipped model."""
    return Thesaurus.from_list(store.NSM.read(_SHIPPED_MODEL).header["config"]["thesaurus"])


@functools.cache
def attribute_rows() -> list[AttributeRow]:
    """The rows of `words/attributes.txt`."""
    return [AttributeRow(row[0], *map(_split, row[1:])) for row in _rows("attributes", ";")]


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)


def _usual_words(kind: str) -> list[str]:
    return list(dict.fromkeys(c.words[0] for c in thesaurus().concepts if c.kind == kind))


def _word_rows(name: str) -> list[tuple[str, list[str]]]:
    return [(key, _split(words)) for key, words in _rows(name, ":")]


def _rows(name: str, separator: str) -> Iterator[list[str]]:
    for line in (_WORDS / f"{name}.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            yield [cell.strip() for cell in line.split(separator)]


def _split(words: str) -> list[str]:
    return words.split(", ") if words else []
