"""Turns a photo into a `Scene`."""

import dataclasses
import functools
import zlib
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import tensorflow as tf

from alignnet_io.export.checks import Tensors
from alignnet_io.files.paths import PathLike
from alignnet_io.media.photos import Photo, read_photo
from alignnet_io.scenes import Object, Relation, Scene, limits, probabilities
from alignnet_vision.detector import Detector, load_detector
from alignnet_vision.regions import Regions
from nsm_keras.data.open_scenes import OpenScene
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos import attributes as attribute_model
from nsm_keras.photos import graph
from nsm_keras.photos import names as name_model
from nsm_keras.photos.alphabet import ATTRIBUTE_PROMPTS, NAME_PROMPTS, Alphabet
from nsm_keras.photos.calibration import Calibration, shipped

MAX_NAMES = 10_000  # Of the user's own.

_PROBABILITY_DIGITS, _BOX_DECIMALS = 3, 4


def detect(photo: Photo, *, names: Sequence[str] = (), weights: PathLike | None = None) -> Scene:
    """A photo's probabilistic scene graph, for a model's `ask`.

    Args:
        photo: A path, a file's bytes, a PIL image, or an array [height, width, channels].
        names: Names to look for besides the built-in ones.
        weights: A folder that holds owlvit-base-patch32/, siglip-base-patch16-224/ and
            detr-resnet-50/. By default it is $ALIGNNET_WEIGHTS, or else the three are downloaded
            on first use (1.6 GB).

    Raises:
        ValueError: The photo is no picture, is damaged, or is too large.
        OSError: The photo or the weights cannot be found.
    """
    pixels = read_photo(photo)
    return SceneDetector.load(names, weights).detect(pixels)


@dataclasses.dataclass(frozen=True, eq=False)
class SceneDetector:
    """The vision models, and the user's names that they look for besides the built-in ones."""

    models: Detector
    names: tuple[str, ...] = ()
    calibration: Calibration = dataclasses.field(default_factory=shipped, repr=False)

    @classmethod
    def load(cls, names: Sequence[str] = (), weights: PathLike | None = None) -> Self:
        """The arguments are those of the function `detect`."""
        words = checked_names(names)
        return cls(load_detector(weights), words)

    @property
    def alphabet(self) -> Alphabet:
        """The built-in alphabet, with the user's names."""
        return _alphabet_with(self.models, self.names) if self.names else alphabets.built_in()

    def detect(self, pixels: np.ndarray) -> "PhotoScene":
        """The scene of what `read_photo` gave."""
        return self.scene(self.regions(pixels))

    def regions(self, pixels: np.ndarray | tf.Tensor) -> Regions:
        """The objects of [height, width, 3] that are likeliest to have a name of the alphabet."""
        return self.models.detect(pixels, self.alphabet.search)

    def scene(self, regions: Regions, identity: str = "") -> "PhotoScene":
        """The regions, with their names, attributes and relations."""
        tensors = graph.of_regions(regions, self.alphabet, self.calibration)
        objects, relations = _objects(tensors), _relations(tensors)
        return PhotoScene(objects, relations, identity, regions=regions, detector=self)

    def score_names(self, regions: Regions, words: Sequence[str]) -> np.ndarray:
        """[objects, words] the probabilities of new names, in competition with the alphabet's."""
        alphabet = self.alphabet.with_names(self.models.embed(words, NAME_PROMPTS))
        scores = regions.score(alphabet.names)
        named = name_model.of_objects(scores, regions, alphabet, self.calibration)
        return named.probabilities.numpy()[:, -len(words) :]

    def score_attributes(self, regions: Regions, words: Sequence[str]) -> np.ndarray:
        """[objects, words] the probabilities of attributes that a graph does not state."""
        labels = self.alphabet.on_request
        if new := [word for word in words if word not in labels.words]:
            labels = labels.concatenate(self.models.embed(new, ATTRIBUTE_PROMPTS))
        return attribute_model.untyped(regions, labels.select(words), self.calibration).numpy()


@dataclasses.dataclass(frozen=True, eq=False)
class PhotoScene(OpenScene):
    """A photo's scene, which keeps its regions' embeddings to score a question's other words."""

    regions: Regions = dataclasses.field(kw_only=True, repr=False)
    detector: SceneDetector = dataclasses.field(kw_only=True, repr=False)

    def seen_with(self, calibration: Calibration) -> "PhotoScene":
        """The scene of the same regions under another calibration. The last one is kept."""
        checksum = zlib.crc32(b"".join(np.float32(x).tobytes() for x in calibration))
        if checksum not in self._last:
            detector = dataclasses.replace(self.detector, calibration=calibration)
            self._last.clear()
            self._last[checksum] = detector.scene(self.regions, self.id)
        return self._last[checksum]

    @functools.cached_property
    def _last(self) -> dict[int, "PhotoScene"]:
        return {}

    def with_labels(self, names: Sequence[str], attributes: Sequence[str]) -> Scene:
        """See `OpenScene`. A word whose embedding is not shipped loads the text towers."""
        alphabet, objects = self.detector.alphabet, list(self.objects)
        names = [word for word in names if word not in alphabet.covered_names]
        attributes = [word for word in attributes if word not in alphabet.covered_attributes]
        if not names and not attributes:
            return self
        if names:
            for i, chances in enumerate(self.detector.score_names(self.regions, names)):
                more = {**probabilities(objects[i].name), **_rounded(names, chances)}
                objects[i] = objects[i]._replace(name=more)
        if attributes:
            for i, chances in enumerate(self.detector.score_attributes(self.regions, attributes)):
                more = {**probabilities(objects[i].attributes), **_rounded(attributes, chances)}
                objects[i] = objects[i]._replace(attributes=more)
        return Scene(objects, self.relations, self.id)


def checked_names(names: Sequence[str]) -> tuple[str, ...]:
    """The user's names in lower case, each once."""
    if isinstance(names, str) or not all(isinstance(name, str) for name in names):
        raise ValueError(f'names={names!r:.80} must be a list of words, such as ["gazebo"].')
    words = tuple(filter(None, dict.fromkeys(" ".join(name.lower().split()) for name in names)))
    if len(words) > MAX_NAMES or any(len(word) > limits.LABEL_CHARACTERS for word in words):
        raise ValueError(
            f"Give at most {MAX_NAMES:,} names, of up to {limits.LABEL_CHARACTERS:,} characters."
        )
    return words


@functools.lru_cache(maxsize=1)
def _alphabet_with(models: Detector, names: tuple[str, ...]) -> Alphabet:
    return alphabets.built_in().with_names(models.embed(names, NAME_PROMPTS))


def _objects(tensors: Tensors) -> list[Object]:
    boxes = tensors["boxes"].numpy().astype(float).round(_BOX_DECIMALS).tolist()
    rows = zip(_labels(tensors, "name"), _labels(tensors, "attribute"), boxes, strict=True)
    return [Object(name, held, box=tuple(box) if any(box) else None) for name, held, box in rows]


def _relations(tensors: Tensors) -> list[Relation]:
    edges = zip(tensors["edges"].numpy().tolist(), _labels(tensors, "relation"), strict=True)
    return [Relation(source, label, target) for (source, target), label in edges if label]


def _labels(tensors: Tensors, kind: str) -> list[Mapping[str, float]]:
    rows = zip(tensors[f"{kind}s"].numpy(), tensors[f"{kind}_probabilities"].numpy(), strict=True)
    return [_rounded([word.decode() for word in words], chances) for words, chances in rows]


def _rounded(words: Sequence[str], chances: np.ndarray) -> dict[str, float]:
    """The probability of each word that is not blank."""
    pairs = zip(words, chances.tolist(), strict=True)
    return {word: float(f"{chance:.{_PROBABILITY_DIGITS}g}") for word, chance in pairs if word}
