"""Finds things by name: DETR finds the classes that it was trained on, and OWL-ViT any others."""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from PIL import Image

from alignnet_io.files.paths import PathLike
from alignnet_io.media.frames import Video
from alignnet_vision.resizing import resize
from alignnet_vision.towers import checkpoints, detr
from alignnet_vision.towers.owlvit import OwlImage, OwlText
from alignnet_vision.video.finders import Found

# From pixels to boxes [boxes, 4] as fractions of the image, and their scores [boxes, words].
Scorer = Callable[[np.ndarray], tuple[tf.Tensor, tf.Tensor]]

_SHORT_SIDE, _LONGEST_SIDE = 480, 1333  # Of what DETR is shown.
_LEAST_SCORES = {checkpoints.DETR: 0.95, checkpoints.OWLVIT: 0.05}
_SAME_OBJECT, _MOST_OBJECTS = 0.5, 100  # Two boxes of this IoU show one object.


class NamedFinder:
    """The `Finder` of these words, or with none, of all of DETR's classes."""

    rate, part = 5.0, 12

    def __init__(self, words: Sequence[str], weights: PathLike | None = None) -> None:
        known = [detr.class_called(word) for word in words] or list(detr.CLASSES)
        others = [word for word, name in zip(words, known, strict=False) if name is None]
        wanted = {checkpoints.DETR: dict.fromkeys(filter(None, known)), checkpoints.OWLVIT: others}
        self._words = {model: tuple(names) for model, names in wanted.items() if names}
        folders = checkpoints.locate(list(self._words), weights)
        self._folders = dict(zip(self._words, folders, strict=True))

    def settings(self) -> Any:
        files = [folder / name for model, folder in self._folders.items() for name in model.files]
        return [*self._words.values(), *files]

    def find(self, video: Video, numbers: Sequence[int]) -> Iterator[Found]:
        for number, pixels in video.read(numbers):
            found = zip(*(self._found_by(model, pixels) for model in self._words), strict=True)
            corners, names, scores = map(np.concatenate, found)
            yield number, corners * np.tile(video.size, 2), names, scores

    def _found_by(self, model: checkpoints.Checkpoint, pixels: np.ndarray) -> list[np.ndarray]:
        words = self._words[model]
        corners, scores = _scorer(model, self._folders[model], words)(pixels)
        corners, best = tf.clip_by_value(corners, 0.0, 1.0), tf.reduce_max(scores, axis=1)
        kept = tf.image.non_max_suppression(
            corners, best, _MOST_OBJECTS, _SAME_OBJECT, _LEAST_SCORES[model]
        ).numpy()
        names = np.array(words)[scores.numpy()[kept].argmax(axis=1)]
        return [corners.numpy()[kept], names, best.numpy()[kept]]


@functools.lru_cache(maxsize=2)
def _scorer(model: checkpoints.Checkpoint, folder: Path, words: tuple[str, ...]) -> Scorer:
    """Each process loads a model once."""
    return _detr(folder, words) if model == checkpoints.DETR else _owl(folder, words)


def _detr(folder: Path, words: Sequence[str]) -> Scorer:
    tower = detr.Detr(folder=folder)
    places = [detr.CLASSES[word] for word in words]

    def score(pixels: np.ndarray) -> tuple[tf.Tensor, tf.Tensor]:
        size = np.array(pixels.shape[1::-1])
        size = np.ceil(size * min(_SHORT_SIDE / size.min(), _LONGEST_SIDE / size.max()) - 0.5)
        image = Image.fromarray(pixels).resize(size.clip(1).astype(int), Image.Resampling.BILINEAR)
        found = tower.predict(np.asarray(image))
        return found.boxes, tf.gather(tf.nn.softmax(found.logits), places, axis=1)

    return score


def _owl(folder: Path, words: Sequence[str]) -> Scorer:
    reader = OwlText(folder=folder)
    texts = reader(reader.tokenize([f"a photo of a {word}" for word in words]))
    del reader
    tower = OwlImage(folder=folder)

    def score(pixels: np.ndarray) -> tuple[tf.Tensor, tf.Tensor]:
        proposals = tower(resize(pixels, tower.side))
        return proposals.boxes, tf.sigmoid(proposals.logits(texts))

    return score
