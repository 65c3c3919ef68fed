"""Runs a slow task on many files or parts of them, here or on Apache Beam, and writes one output.

Each finished one's result is kept in a hidden folder beside the output, under a checksum of the
file and of the task's settings. So a run that was killed goes on where it was, no result outlives
what it was made from, and workers need to agree on nothing. The folder is removed at the end.
"""

import functools
import hashlib
import json
import shutil
import sys
import warnings
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

import tqdm

from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike

# Beam's default local runner first downloads a program of its own.
_LOCAL_RUNNER = "--runner=FnApiRunner"
_BLOCK_BYTES = 2**18


class Part(NamedTuple):
    """Some frames of a video, which is too long to lose whole. The path is absolute."""

    path: Path
    frames: Sequence[int]


@runtime_checkable  # Beam checks its type hints.
class Task(Protocol):
    """What is done with each file. Beam sends a pickle of it to each worker."""

    def settings(self) -> Any:
        """All that a result depends on besides its file, as JSON data. A Path means its content."""

    def read(self, source: Any, /) -> Any:
        """Opens a path or a `Part`. A ValueError or an OSError skips it, and says why."""

    def process(self, identity: str, content: Any) -> bytes:
        """The result for what `read` gave. Any error ends the run."""

    def merge(self, results: Sequence[Path], output: Path) -> None:
        """Writes the file `output` from files that each hold one result."""


class Tally(NamedTuple):
    """How many files or parts were processed now, had been earlier, and could not be read."""

    processed: int
    resumed: int
    skipped: int


class _Job(NamedTuple):
    """One file, and the places of its result and of the reason why it could not be read."""

    id: str
    source: Path | Part
    result: Path

    @property
    def size(self) -> int:
        return len(self.source.frames) if isinstance(self.source, Part) else 1

    @property
    def failure(self) -> Path:
        return self.result.with_suffix(".failed")


def run(
    task: Task,
    files: Mapping[str, Path | Part],
    output: PathLike,
    *,
    beam_options: Sequence[str] | None = None,
    overwrite: bool = False,
) -> Tally:
    """Writes the results of the files that can be read, and warns of each that cannot.

    Args:
        task: What to do.
        files: The paths, or the parts, by id, in the order of the output.
        output: The file to write. No other process can write it until the run ends.
        beam_options: Runs Apache Beam with these pipeline options. Its workers must see the files
            and the output's folder under the same paths.
        overwrite: Whether `output` may replace a file.
    """
    with outputs.reservations():
        paths = {source.path if isinstance(source, Part) else source for source in files.values()}
        output = outputs.reserve_file(output, overwrite=overwrite, inputs=paths)
        progress = output.resolve().with_name(f".{output.resolve().name}.progress")
        jobs = _jobs(files, task.settings(), progress)
        waiting = [job for job in jobs if not job.result.exists()]
        resumed = len(jobs) - len(waiting)
        with outputs.writing(output, progress):
            progress.mkdir(exist_ok=True)
        if beam_options is None:
            _run_here(task, waiting, sum(job.size for job in jobs))
        else:
            _run_on_beam(task, waiting, beam_options)
        results = [job.result for job in jobs if job.result.exists()]
        if results:
            with outputs.file(output, overwrite=overwrite) as partial:
                task.merge(results, partial)
        shutil.rmtree(progress, ignore_errors=True)
    if not results:
        raise ValueError(f"No file could be read, so {output} was not written.")
    return Tally(len(results) - resumed, resumed, len(jobs) - len(results))


def progress_bar(name: str, total: int, unit: str, **more: Any) -> tqdm.tqdm:
    """A bar on standard error. It appears after a few seconds, and is redrawn rarely in a log."""
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm.tqdm(
        None, name, total, file=sys.stderr, unit=f" {unit}", delay=3, mininterval=interval, **more
    )


def _jobs(files: Mapping[str, Path | Part], settings: Any, progress: Path) -> list[_Job]:
    checksum, jobs = functools.lru_cache(maxsize=1)(_checksum), []

    def digest(value: Any) -> str:
        return hashlib.sha256(json.dumps(value, default=checksum).encode()).hexdigest()

    of_task = digest(settings)
    with progress_bar("checking", len(files), "files", leave=False) as bar:
        for identity, source in files.items():
            whole = source.absolute() if isinstance(source, Path) else source
            jobs.append(_Job(identity, whole, progress / digest([of_task, identity, source])))
            bar.update()
    return jobs


def _checksum(path: Path) -> Any:
    """A file's size and CRC-32, which is several times quicker than SHA-256 on large weights."""
    try:
        if path.is_dir():
            return [(f.name, _checksum(f)) for f in sorted(path.iterdir()) if _is_frame(f)]
        with path.open("rb") as file:
            crc = 0
            while block := file.read(_BLOCK_BYTES):
                crc = zlib.crc32(block, crc)
            return file.tell(), crc
    except OSError:
        return None  # The task meets the same error, which is then reported.


def _is_frame(path: Path) -> bool:
    return path.is_file() and not path.name.startswith(".")


def _run_here(task: Task, jobs: Sequence[_Job], total: int) -> None:
    unit = "frames" if jobs and isinstance(jobs[0].source, Part) else "files"
    done = total - sum(job.size for job in jobs)
    with progress_bar("detecting", total, unit, initial=done, disable=total < 2) as bar:
        for job in jobs:
            _run_job(job, task)
            _warn_if_skipped(job)
            bar.update(job.size)


def _run_on_beam(task: Task, jobs: Sequence[_Job], options: Sequence[str]) -> None:
    import apache_beam as beam  # It is slow to import.

    with beam.Pipeline(argv=[_LOCAL_RUNNER, *options]) as pipeline:
        spread = pipeline | beam.Create(jobs) | beam.Reshuffle()
        spread | "Detect" >> beam.Map(_run_job, task)
    for job in jobs:
        _warn_if_skipped(job)


def _run_job(job: _Job, task: Task) -> None:
    try:
        content = task.read(job.source)
    except (ValueError, OSError) as error:
        outputs.write_json(job.failure, str(error), overwrite=True)
        return
    result = task.process(job.id, content)
    with outputs.file(job.result, overwrite=True) as partial:
        partial.write_bytes(result)


def _warn_if_skipped(job: _Job) -> None:
    if not job.result.exists():
        warnings.warn(f"Skipped: {json.loads(job.failure.read_bytes())}", stacklevel=4)
