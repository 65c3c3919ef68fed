"""The output folder's trained models and scores. Each is computed once, and then read back."""

import dataclasses
import gc
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import tf_alignnet as an
from alignnet_io.files import outputs
from tf_alignnet.keras2 import keras

from ..aligner import comparison, rooms
from ..aligner.training import Setting, train
from ..episodic import program as episodic
from ..episodic.training import Setting as EpisodicSetting
from ..run_folder import RunFolder, read_json

# With the small preset, a task with limits on what is added and dropped needs no more than this.
_STEPS_WITH_LIMITS = 1500

# Rows of this preset keep it, whatever --preset says.
FAITHFUL = "faithful"

Score = dict[str, float | None]


class Test(NamedTuple):
    """One set of test pairs."""

    dataset: str
    corruption: an.Corruption


@dataclasses.dataclass
class Store:
    """The files under `folder`. The other fields are the flags of that name.

    Attributes:
        seconds: The processor time of each training that has been asked for, by its folder.
    """

    folder: Path
    preset: str
    steps: int | None
    data_dir: str | None
    seconds: dict[Path, float] = dataclasses.field(default_factory=dict)

    def sets(self, dataset: str) -> rooms.Sets:
        """The objects of a dataset."""
        return rooms.load(dataset, self.data_dir)

    def model(self, setting: Setting) -> an.AlignNet:
        """The trained model."""
        return an.load(self._trained(setting))

    def score(self, setting: Setting, test: Test) -> Score:
        """The trained model's `AlignmentMetrics`."""

        def compute() -> Score:
            batches = self.sets(test.dataset).test_pairs(test.corruption)
            return an.evaluate(self.model(setting), batches)

        return _cached(self._trained(setting) / "scores" / _test_name(test), compute)

    def baselines(self, test: Test) -> comparison.Scores:
        """The same for each baseline."""

        def compute() -> comparison.Scores:
            sets = self.sets(test.dataset)
            scorers = comparison.tuned_baselines(sets, test.corruption)
            return comparison.score_pairs(scorers, sets, test.corruption)

        return _cached(self.folder / "baselines" / _test_name(test), compute)

    def memory(self, setting: Setting) -> dict[str, list[list[float]]]:
        """`score_memory` of the trained model and the baselines."""

        def compute() -> dict[str, list[list[float]]]:
            sets = self.sets(setting.dataset)
            scorers = comparison.beside_baselines(self.model(setting), sets, setting.corruption)
            return comparison.score_memory(scorers, sets, setting.noise)

        return _cached(self._trained(setting) / "scores" / "memory.json", compute)

    def episodic(self, dataset: str, seed: int) -> dict[str, Any]:
        """The metrics of `alignnet train episodic_qa`."""
        setting = EpisodicSetting(preset=self.preset, dataset=dataset, steps=self.steps, seed=seed)
        with self._open("episodic_qa", setting) as run:
            if not run.finished:
                episodic.run(setting, run, data_dir=self.data_dir, strategy="one_device")
            self.seconds[run.path] = run.metrics()["seconds"]
            return run.metrics()

    def _trained(self, setting: Setting) -> Path:
        preset = FAITHFUL if setting.preset == FAITHFUL else self.preset
        quick = preset == "small" and not setting.corruption.any_mix
        steps = self.steps or (_STEPS_WITH_LIMITS if quick else None)
        setting = dataclasses.replace(setting, preset=preset, steps=steps)
        with self._open("aligner", setting) as run:
            if not run.finished:
                sets, started = self.sets(setting.dataset), time.process_time()
                model = train(setting, sets, run, strategy="one_device", label=run.path.name)
                seconds = time.process_time() - started
                score = an.evaluate(model, sets.test_pairs(setting.corruption))
                run.finish({**score, "seconds": seconds})
                keras.backend.clear_session()
                gc.collect()
            self.seconds[run.path] = run.metrics()["seconds"]
            return run.path

    def _open(self, kind: str, setting: Any) -> RunFolder:
        folder = self.folder / "models" / _name(kind, setting)
        return RunFolder.open(
            kind, dataclasses.asdict(setting), output_dir=folder, reuse_finished=True
        )


def _name(kind: str, value: Any) -> str:
    """A file name from the fields of a dataclass that differ from their defaults."""
    parts = [kind]
    for field in dataclasses.fields(value):
        entry = getattr(value, field.name)
        if entry != field.default:
            parts.append(f"{field.name}={'each' if isinstance(entry, tuple) else entry}")
    return ",".join(parts).replace("/", "-")


def _test_name(test: Test) -> str:
    return f"{_name(test.dataset, test.corruption)}.json"


def _cached(path: Path, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    if not path.exists():
        outputs.write_json(path, compute())
    return read_json(path)
