"""Detects many photos: for their questions, or into one file, here or as a Beam pipeline.

For a file, each finished photo is kept as a small file in a hidden folder beside the output, under
a name that stands for the photo and the settings. So a run that was killed goes on where it was,
and workers need to agree on nothing. The output is put together at the end, and the folder removed.
"""

import dataclasses
import gzip
import hashlib
import json
import os
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tqdm

from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike
from alignnet_io.media.photos import read_photo
from alignnet_io.scenes import Pairs, Question, Scene
from nsm_keras.photos.detector import detect, load_detector

_GRAPH, _FAILURE = ".json", ".failed"
# Beam's default local runner first downloads a program of its own.
_LOCAL_RUNNER = "--runner=FnApiRunner"


class Tally(NamedTuple):
    """How many photos were detected now, had been by an earlier run, and could not be read."""

    detected: int
    resumed: int
    skipped: int


class _Job(NamedTuple):
    """One photo. `result` has no suffix."""

    id: str
    photo: Path
    result: Path


class _Detected(Mapping[str, Scene]):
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
    return Pairs(_Detected(photos, names=names, weights=weights), in_order)


def detect_photos(
    photos: Mapping[str, Path],
    output: PathLike,
    *,
    names: Sequence[str] = (),
    weights: PathLike | None = None,
    beam_options: Sequence[str] | None = None,
    overwrite: bool = False,
) -> Tally:
    """Writes a graph for each photo that can be read, and warns of each that cannot.

    Args:
        photos: The paths by id, as `alignnet_io.media.photos.find_photos` gives them.
        output: A list of scenes in JSON, or one to a line if it ends in .jsonl. It is gzipped if
            it ends in .gz.
        names: As for `detect`, like `weights`.
        weights: The folder of the two models.
        beam_options: Runs Apache Beam with these pipeline options. Its workers must see the photos
            and the output's folder under the same paths.
        overwrite: Whether `output` may replace a file of the user's.
    """
    output = outputs.reserve_file(output, overwrite=overwrite, inputs=photos.values()).absolute()
    progress = output.with_name(f".{output.name}.progress")
    jobs = [
        _Job(identity, path.absolute(), progress / _fingerprint(identity, path, names, weights))
        for identity, path in photos.items()
    ]
    waiting = [job for job in jobs if not job.result.with_suffix(_GRAPH).exists()]
    if beam_options is None:
        hidden = None if len(jobs) > 1 else True
        counts = {"initial": len(jobs) - len(waiting), "total": len(jobs), "disable": hidden}
        for job in tqdm.tqdm(waiting, "detecting", unit=" photos", file=sys.stderr, **counts):
            _run(job, names, weights)
            _warn_of(job)
    else:
        load_detector(weights)  # Missing weights fail here, and not once in each worker.
        _run_beam(waiting, names, weights, beam_options)
        for job in waiting:
            _warn_of(job)

    graphs = [path for job in jobs if (path := job.result.with_suffix(_GRAPH)).exists()]
    if graphs:
        _gather(graphs, output, overwrite)
    shutil.rmtree(progress, ignore_errors=True)
    if not graphs:
        raise ValueError(f"No photo could be read, so {output} was not written.")
    resumed = len(jobs) - len(waiting)
    return Tally(len(graphs) - resumed, resumed, len(jobs) - len(graphs))


def _fingerprint(identity: str, path: Path, *settings: object) -> str:
    state = (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None
    return hashlib.sha256(ascii((identity, state, settings)).encode()).hexdigest()[:32]


def _run(job: _Job, names: Sequence[str], weights: PathLike | None) -> None:
    try:
        pixels = read_photo(job.photo)
    except (ValueError, OSError) as error:
        suffix, text = _FAILURE, json.dumps(str(error))
    else:
        graph = {"id": job.id, **detect(pixels, names=names, weights=weights).to_dict()}
        suffix, text = _GRAPH, json.dumps(graph, separators=(",", ":"))
    with outputs.file(job.result.with_suffix(suffix), overwrite=True) as partial:
        partial.write_text(text, encoding="ascii")


def _warn_of(job: _Job) -> None:
    if not job.result.with_suffix(_GRAPH).exists():
        reason = json.loads(job.result.with_suffix(_FAILURE).read_bytes())
        warnings.warn(f"Skipped: {reason}", stacklevel=3)


def _run_beam(
    jobs: Sequence[_Job],
    names: Sequence[str],
    weights: PathLike | None,
    options: Sequence[str],
) -> None:
    import apache_beam as beam  # It is slow to import.

    with beam.Pipeline(argv=[_LOCAL_RUNNER, *options]) as pipeline:
        spread = pipeline | beam.Create(jobs) | beam.Reshuffle()
        spread | "Detect" >> beam.Map(_run, names, os.fspath(weights) if weights else None)


def _gather(graphs: Sequence[Path], output: Path, overwrite: bool) -> None:
    name = output.name.lower()
    is_lines = name.removesuffix(".gz").endswith((".jsonl", ".ndjson"))
    start, between, end = (b"", b"\n", b"\n") if is_lines else (b"[", b",\n", b"]\n")
    opener = gzip.open if name.endswith(".gz") else open
    with outputs.file(output, overwrite=overwrite) as partial, opener(partial, "wb") as file:
        for place, graph in enumerate(graphs):
            file.write((between if place else start) + graph.read_bytes())
        file.write(end)
