"""Runs a slow task on each of many files, here or on Apache Beam, and writes one output.

Each finished file's result is kept in a hidden folder beside the output, under a checksum of the
file and of the task's settings. So a run that was killed goes on where it was, no result outlives
what it was made from, and workers need to agree on nothing. The folder is removed at the end.
"""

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


@runtime_checkable  # Beam checks its type hints.
class Task(Protocol):
    """What is done with each file. Beam sends a pickle of it to each worker."""

    def settings(self) -> Any:
        """All that a result depends on besides its file, as JSON data. A Path means its content."""

    def read(self, path: Path) -> Any:
        """Opens a file. A ValueError or an OSError skips it, and is shown as the reason."""

    def process(self, identity: str, content: Any) -> bytes:
        """The result for what `read` gave. Any error ends the run."""

    def merge(self, results: Sequence[Path], output: Path) -> None:
        """Writes the file `output` from files that each hold one result."""


class Tally(NamedTuple):
    """How many files were processed now, had been by an earlier run, and could not be read."""

    processed: int
    resumed: int
    skipped: int


class _Job(NamedTuple):
    """One file, and the places of its result and of the reason why it could not be read."""

    id: str
    path: Path
    result: Path

    @property
    def failure(self) -> Path:
        return self.result.with_suffix(".failed")


def run(
    task: Task,
    files: Mapping[str, Path],
    output: PathLike,
    *,
    beam_options: Sequence[str] | None = None,
    overwrite: bool = False,
) -> Tally:
    """Writes the results of the files that can be read, and warns of each that cannot.

    Args:
        task: What to do.
        files: The paths by id, in the order of the output.
        output: The file to write. No other process can write it until the run ends.
        beam_options: Runs Apache Beam with these pipeline options. Its workers must see the files
            and the output's folder under the same paths.
        overwrite: Whether `output` may replace a file.
    """
    with outputs.reservations():
        output = outputs.reserve_file(output, overwrite=overwrite, inputs=files.values())
        progress = output.resolve().with_name(f".{output.resolve().name}.progress")
        jobs = _jobs(files, task.settings(), progress)
        waiting = [job for job in jobs if not job.result.exists()]
        resumed = len(jobs) - len(waiting)
        with outputs.writing(output, progress):
            progress.mkdir(exist_ok=True)
        if beam_options is None:
            _run_here(task, waiting, resumed)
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


def _jobs(files: Mapping[str, Path], settings: Any, progress: Path) -> list[_Job]:
    of_task = _digest(settings)
    bar = tqdm.tqdm(files.items(), "checking", unit=" files", file=sys.stderr, delay=2, leave=False)
    return [
        _Job(identity, path.absolute(), progress / _digest([of_task, identity, path]))
        for identity, path in bar
    ]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=_checksum).encode()).hexdigest()


def _checksum(path: Path) -> tuple[int, int] | None:
    """A file's size and CRC-32, which is several times quicker than SHA-256 on large weights."""
    try:
        with path.open("rb") as file:
            crc = 0
            while block := file.read(_BLOCK_BYTES):
                crc = zlib.crc32(block, crc)
            return file.tell(), crc
    except OSError:
        return None  # The task meets the same error, which is then reported.


def _run_here(task: Task, jobs: Sequence[_Job], resumed: int) -> None:
    total = resumed + len(jobs)
    shown = {"initial": resumed, "total": total, "disable": None if total > 1 else True}
    for job in tqdm.tqdm(jobs, "detecting", unit=" files", file=sys.stderr, **shown):
        _run_job(job, task)
        _warn_if_skipped(job)


def _run_on_beam(task: Task, jobs: Sequence[_Job], options: Sequence[str]) -> None:
    import apache_beam as beam  # It is slow to import.

    with beam.Pipeline(argv=[_LOCAL_RUNNER, *options]) as pipeline:
        spread = pipeline | beam.Create(jobs) | beam.Reshuffle()
        spread | "Detect" >> beam.Map(_run_job, task)
    for job in jobs:
        _warn_if_skipped(job)


def _run_job(job: _Job, task: Task) -> None:
    try:
        content = task.read(job.path)
    except (ValueError, OSError) as error:
        outputs.write_json(job.failure, str(error), overwrite=True)
        return
    result = task.process(job.id, content)
    with outputs.file(job.result, overwrite=True) as partial:
        partial.write_bytes(result)


def _warn_if_skipped(job: _Job) -> None:
    if not job.result.exists():
        warnings.warn(f"Skipped: {json.loads(job.failure.read_bytes())}", stacklevel=4)
