"""The open-vocabulary detector: DETR and OWL-ViT find objects, and SigLIP describes them."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from alignnet_io.files.paths import PathLike
from alignnet_vision import boxes, views
from alignnet_vision.labels import Labels
from alignnet_vision.regions import Regions
from alignnet_vision.resizing import Pixels, resize
from alignnet_vision.selection import Search, select
from alignnet_vision.towers import checkpoints
from alignnet_vision.towers.detr import Detr
from alignnet_vision.towers.owlvit import OwlImage, OwlText
from alignnet_vision.towers.siglip import SiglipImage, SiglipText

_CHECKPOINTS = (checkpoints.OWLVIT, checkpoints.SIGLIP, checkpoints.DETR)
_PIXELS_SIDE = 10
_TEXT_BATCH = 16


class Detector:
    """The three models, each of whose towers is read when it is first needed.

    Attributes:
        folders: Those of the checkpoints of OWL-ViT, SigLIP and DETR.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = tuple(folders)
        self._embedded: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def __reduce__(self) -> tuple[Callable, tuple]:
        """A pickle holds the folders, and not the weights."""
        return _shared_detector, (self.folders,)

    @property
    def files(self) -> list[Path]:
        """Every file that its results depend on."""
        pairs = zip(self.folders, _CHECKPOINTS, strict=True)
        return [folder / name for folder, checkpoint in pairs for name in checkpoint.files]

    @functools.cached_property
    def image_towers(self) -> tuple[OwlImage, SiglipImage, Detr]:
        """The Keras layers that read images."""
        owl, siglip, detr = self.folders
        return OwlImage(folder=owl), SiglipImage(folder=siglip), Detr(folder=detr)

    @functools.cached_property
    def text_towers(self) -> tuple[OwlText, SiglipText]:
        """The Keras layers that read texts."""
        return OwlText(folder=self.folders[0]), SiglipText(folder=self.folders[1])

    def detect(self, pixels: Pixels, search: Search) -> Regions:
        """The objects that are likeliest to have one of DETR's classes, or of the search's names.

        `pixels` is [height, width, 3] in uint8. A tensor may be that of a graph being traced.
        """
        owl, siglip, detr = self.image_towers
        kept, classes, proposals = select(
            views.predictions(detr, pixels, owl.side), views.proposals(owl, pixels), search
        )
        square = resize(pixels, siglip.side)[None]
        patches = siglip(square)
        corners, images = tf.gather(kept, [1, 0, 3, 2], axis=1), tf.zeros_like(kept[:, 0], tf.int32)
        return Regions(
            boxes=kept,
            classes=classes,
            proposals=proposals,
            embeddings=siglip.embed_regions(patches[0], boxes.cell_weights(kept, siglip.grid)),
            pixels=tf.image.crop_and_resize(square, corners, images, [_PIXELS_SIDE] * 2),
            image_embedding=siglip.embed_image(patches),
        )

    def embed(self, words: Sequence[str], prompts: Sequence[str] = ("_",)) -> Labels:
        """Each word's mean embedding over the prompts, in which it takes the underscore's place."""
        texts = [prompt.replace("_", word) for word in words for prompt in prompts]
        self._encode([text for text in dict.fromkeys(texts) if text not in self._embedded])
        owl, siglip = (
            np.reshape(vectors, [len(words), len(prompts), -1]).sum(axis=1)
            for vectors in zip(*(self._embedded[text] for text in texts), strict=True)
        )
        return Labels.normalized(words, owl, siglip)

    def _encode(self, texts: Sequence[str]) -> None:
        for start in range(0, len(texts), _TEXT_BATCH):
            batch = texts[start : start + _TEXT_BATCH]
            owl, siglip = (tower(tower.tokenize(batch)).numpy() for tower in self.text_towers)
            self._embedded.update(zip(batch, zip(owl, siglip, strict=True), strict=True))


def load_detector(weights: PathLike | None = None) -> Detector:
    """The process's one detector with these weights, which `checkpoints.locate` finds."""
    return _shared_detector(tuple(checkpoints.locate(_CHECKPOINTS, weights)))


def _shared_detector(folders: tuple[Path, ...]) -> Detector:
    """The same one as before, unless a file of the weights has changed since."""
    states = map(Path.stat, Detector(folders).files)
    return _last_detector(folders, tuple((s.st_ino, s.st_size, s.st_ctime_ns) for s in states))


@functools.lru_cache(maxsize=1)
def _last_detector(folders: tuple[Path, ...], version: object) -> Detector:
    return Detector(folders)
