"""Detects many photos: into one file of graphs, or one by one for their questions."""

import dataclasses
import functools
import json
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alignnet_io.files import compression
from alignnet_io.files.paths import PathLike
from alignnet_io.media.photos import read_photo
from alignnet_io.scenes import Pairs, Question, Scene
from alignnet_vision.detector import load_detector
from alignnet_vision.towers import checkpoints
from nsm_keras.photos import alphabet, calibration
from nsm_keras.photos.detector import SceneDetector, checked_names, detect


class GraphTask:
    """The task for `alignnet_vision.pipeline.run` that writes each photo's scene graph.

    The output is a list in JSON, or has a graph on each line if it ends in .jsonl. A further
    suffix, such as .gz, compresses it. `names` and `weights` are as for `detect`.
    """

    def __init__(self, names: Sequence[str] = (), weights: PathLike | None = None) -> None:
        self._names, self._weights = checked_names(names), checkpoints.users_folder(weights)

    def settings(self) -> Any:
        files = *load_detector(self._weights).files, *alphabet.FILES, calibration.SHIPPED
        return [self._names, *files]

    def read(self, path: Path) -> np.ndarray:
        return read_photo(path)

    def process(self, identity: str, content: np.ndarray) -> bytes:
        graph = {"id": identity, **self._detector.detect(content).to_dict()}
        return json.dumps(graph, separators=(",", ":")).encode()

    def merge(self, results: Sequence[Path], output: Path) -> None:
        is_lines = compression.plain_name(output).suffix.lower() in (".jsonl", ".ndjson")
        start, between, end = (b"", b"\n", b"\n") if is_lines else (b"[", b",\n", b"]\n")
        with compression.create(output) as file:
            for place, result in enumerate(results):
                file.write((between if place else start) + result.read_bytes())
            file.write(end)

    @functools.cached_property
    def _detector(self) -> SceneDetector:
        """Each worker loads its own, and keeps it to the end."""
        return SceneDetector.load(self._names, self._weights)


def pair_with_photos(
    photos: Mapping[str, Path],
    questions: Iterable[Question],
    names: Sequence[str] = (),
    weights: PathLike | None = None,
) -> Pairs:
    """Each question after its photo's scene, photo by photo, so that each is detected once.

    A photo that cannot be read gives a warning, and its questions count as without a graph.
    """
    # A program's sets are those of the annotated graph, whose objects a detector's are not.
    unchecked = (dataclasses.replace(question, is_executable=False) for question in questions)
    in_order = sorted(unchecked, key=lambda question: question.scene_id)
    return Pairs(_LazyScenes(photos, names=names, weights=weights), in_order)


class _LazyScenes(Mapping[str, Scene]):
    """Photos' scenes by id, each detected when it is asked for. Only the last is kept."""

    def __init__(self, photos: Mapping[str, Path], **settings: Any) -> None:
        self._photos, self._settings = photos, settings
        self._last: dict[str, Scene] = {}
        self._unreadable: set[str] = set()

    def __getitem__(self, identity: str) -> Scene:
        if identity not in self._last and identity not in self._unreadable:
            try:
                pixels = read_photo(self._photos[identity])
            except (ValueError, OSError) as error:
                warnings.warn(f"Skipped: {error}", stacklevel=1)
                self._unreadable.add(identity)
            else:
                scene = detect(pixels, **self._settings)
                self._last = {identity: dataclasses.replace(scene, id=identity)}
        return self._last[identity]

    def __iter__(self) -> Iterator[str]:
        return iter(self._photos)

    def __len__(self) -> int:
        return len(self._photos)
