"""Turns a photo into a `Scene`."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf
from PIL import Image

from alignnet_io.files.paths import PathLike
from alignnet_io.media.photos import Photo, read_photo
from alignnet_io.scenes import Object, Relation, Scene, limits, probabilities
from alignnet_vision.towers import checkpoints
from alignnet_vision.towers.owlvit import OwlImage, OwlText
from alignnet_vision.towers.siglip import SiglipImage, SiglipText
from nsm_keras.data.encoding import Tensors
from nsm_keras.data.open_scenes import OpenScene
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos.alphabet import ATTRIBUTE_PROMPTS, NAME_PROMPTS, Alphabet, Embedded
from nsm_keras.photos.graph import assembly, attributes, objects, sight
from nsm_keras.photos.graph.calibration import Calibration
from nsm_keras.photos.graph.sight import Sight

MAX_NAMES = 10_000  # Of the user's own.
_TEXT_BATCH = 16
_DIGITS = 3  # The significant digits of a probability in a scene, and the decimals of a box less 1.


class Detector:
    """The two models. Each half of each is read when it is first needed."""

    def __init__(self, owl_folder: str, siglip_folder: str) -> None:
        self.folders = owl_folder, siglip_folder
        self._texts: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._alphabets: dict[tuple[str, ...], Alphabet] = {}

    @functools.cached_property
    def image_towers(self) -> tuple[OwlImage, SiglipImage]:
        """The Keras layers that read images."""
        return OwlImage(folder=self.folders[0]), SiglipImage(folder=self.folders[1])

    @functools.cached_property
    def text_towers(self) -> tuple[OwlText, SiglipText]:
        """The Keras layers that read texts."""
        return OwlText(folder=self.folders[0]), SiglipText(folder=self.folders[1])

    def embed(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """OWL-ViT's and SigLIP's unit vectors, each [texts, width]. A text is encoded only once."""
        new = [text for text in dict.fromkeys(texts) if text not in self._texts]
        for start in range(0, len(new), _TEXT_BATCH):
            part = new[start : start + _TEXT_BATCH]
            owl, siglip = (tower(tower.tokenize(part)).numpy() for tower in self.text_towers)
            self._texts.update(zip(part, zip(owl, siglip, strict=True), strict=True))
        owl, siglip = zip(*(self._texts[text] for text in texts), strict=True)
        return np.stack(owl), np.stack(siglip)

    def alphabet(self, names: Sequence[str] = ()) -> Alphabet:
        """The built-in alphabet, with these names besides."""
        if not (words := _checked(names)):
            return alphabets.built_in()
        if words not in self._alphabets:
            added = Embedded.of(words, NAME_PROMPTS, self.embed)
            self._alphabets = {words: alphabets.built_in().with_names(added)}
        return self._alphabets[words]

    def look(self, pixels: np.ndarray, alphabet: Alphabet) -> Sight:
        """Runs both models on [height, width, 3], resized as they were in training."""
        image = Image.fromarray(pixels)

        def resized(side: int) -> tf.Tensor:
            return tf.constant(np.asarray(image.resize((side, side), Image.Resampling.BICUBIC)))

        return sight.look(resized, *self.image_towers, alphabet)

    def scene(self, seen: Sight, names: Sequence[str] = ()) -> "PhotoScene":
        """The scene graph of what `look` saw."""
        graph = _to_scene(assembly.graph(seen, self.alphabet(names)))
        return PhotoScene(graph.objects, graph.relations, "", seen, self.folders, tuple(names))


@dataclasses.dataclass(frozen=True, eq=False)
class PhotoScene(OpenScene):
    """A photo's scene, which keeps its boxes' embeddings to score a question's other words."""

    sight: Sight = dataclasses.field(default=None, repr=False)  # type: ignore[assignment]
    folders: tuple[str, str] = dataclasses.field(default=("", ""), repr=False)
    names: tuple[str, ...] = ()

    def knowing(self, names: Sequence[str], attributes: Sequence[str]) -> Scene:
        """See `OpenScene`. A word that is not in the thesaurus loads the text encoders."""
        detector = _detector(*self.folders)
        alphabet, senses = detector.alphabet(self.names), alphabets.thesaurus().senses
        known = {*alphabet.names.words, *alphabet.attributes.words, alphabets.SCENE}
        names = [word for word in names if word not in known and ("name", word) not in senses]
        stated = alphabet.attributes.words + alphabets.IMPLIED
        attributes = [word for word in attributes if word not in stated]
        if not names and not attributes:
            return self
        named = self._score_names(names, detector, alphabet)
        qualified = self._score_attributes(attributes, detector, alphabet)
        seen = [
            item._replace(
                name={**probabilities(item.name), **_rounded(names, of_names)},
                attributes={**probabilities(item.attributes), **_rounded(attributes, of_others)},
            )
            for item, of_names, of_others in zip(self.objects, named, qualified, strict=False)
        ]
        return Scene([*seen, *self.objects[len(seen) :]], self.relations, self.id)

    def _score_names(self, words: list[str], detector: Detector, alphabet: Alphabet) -> np.ndarray:
        """[objects, words]"""
        if not words:
            return np.zeros([len(self.sight.boxes), 0])
        alphabet = alphabet.with_names(Embedded.of(words, NAME_PROMPTS, detector.embed))
        scores, c = self.sight.score(alphabet.names), Calibration()
        logits = objects.name_logits(scores, self.sight.boxes, alphabet, c)
        return objects.name_probabilities(logits, c).numpy()[:, -len(words) :]

    def _score_attributes(
        self, words: list[str], detector: Detector, alphabet: Alphabet
    ) -> np.ndarray:
        """[objects, words]"""
        labels = alphabet.spare.pick([word for word in words if word in alphabet.spare.words])
        labels = labels.joined(alphabet.names.pick([w for w in words if w in alphabet.names.words]))
        if new := [word for word in words if word not in labels.words]:
            labels = labels.joined(Embedded.of(new, ATTRIBUTE_PROMPTS, detector.embed))
        return attributes.unrivalled(self.sight.score(labels.pick(words)), Calibration()).numpy()


def detect(photo: Photo, *, names: Sequence[str] = (), weights: PathLike | None = None) -> Scene:
    """A photo's probabilistic scene graph, for a model's `ask`.

    Args:
        photo: A path, a file's bytes, a PIL image, or an array [height, width, channels].
        names: Names to look for besides the built-in ones.
        weights: A folder that holds owlvit-base-patch32/ and siglip-base-patch16-224/. By default
            it is $ALIGNNET_WEIGHTS, or else the two are downloaded on first use (1.4 GB).

    Raises:
        ValueError: The photo is no picture, is damaged, or is too large.
        OSError: The photo or the weights cannot be found.
    """
    pixels, names = read_photo(photo), _checked(names)
    detector = load_detector(weights)
    return detector.scene(detector.look(pixels, detector.alphabet(names)), names)


def load_detector(weights: PathLike | None = None) -> Detector:
    """The process's detector with these weights, which are as for `detect`."""
    return _detector(*checkpoints.locate(weights))


_detector = functools.lru_cache(maxsize=1)(Detector)


def _checked(names: Sequence[str]) -> tuple[str, ...]:
    """The user's names in lower case, each once."""
    if isinstance(names, str) or not all(isinstance(name, str) for name in names):
        raise ValueError(f'names={names!r:.80} must be a list of words, such as ["gazebo"].')
    words = tuple(filter(None, dict.fromkeys(" ".join(name.lower().split()) for name in names)))
    if len(words) > MAX_NAMES or any(len(word) > limits.LABEL_CHARACTERS for word in words):
        raise ValueError(
            f"Give at most {MAX_NAMES:,} names, of up to {limits.LABEL_CHARACTERS:,} characters."
        )
    return words


def _to_scene(graph: Tensors) -> Scene:
    """Reads what `assembly.graph` gives."""

    def labels(kind: str) -> list[Mapping[str, float]]:
        rows = zip(graph[f"{kind}s"].numpy(), graph[f"{kind}_probabilities"].numpy(), strict=True)
        return [_rounded([word.decode() for word in words], chances) for words, chances in rows]

    boxes = graph["boxes"].numpy().astype(float).round(_DIGITS + 1).tolist()
    found = [
        Object(name, held, box=tuple(box) if any(box) else None)
        for name, held, box in zip(labels("name"), labels("attribute"), boxes, strict=True)
    ]
    edges = zip(graph["edges"].numpy().tolist(), labels("relation"), strict=True)
    return Scene(found, [Relation(ends[0], label, ends[1]) for ends, label in edges if label])


def _rounded(words: Sequence[str], chances: np.ndarray) -> dict[str, float]:
    """The probability of each word but "". Of a word that comes twice, the first is kept."""
    rounded: dict[str, float] = {}
    for word, chance in zip(words, chances.tolist(), strict=True):
        if word:
            rounded.setdefault(word, float(f"{chance:.{_DIGITS}g}"))
    return rounded
