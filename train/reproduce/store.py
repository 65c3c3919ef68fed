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

Score = dict[str, float | None]


class Test(NamedTuple):
    """One set of test pairs, each made of so many `rooms` of a dataset."""

    dataset: str
    corruption: an.Corruption
    rooms: int = 1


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

    def sets(self, dataset: str, merged: int = 1) -> rooms.Sets:
        """The objects of a dataset, with so many rooms to a set."""
        sets = rooms.load(dataset, self.data_dir)
        return sets if merged == 1 else sets.merged(merged)

    def model(self, setting: Setting) -> an.AlignNet:
        """The trained model."""
        return an.load(self._trained(setting))

    def score(self, setting: Setting, test: Test) -> Score:
        """The trained model's `AlignmentMetrics`."""

        def compute() -> Score:
            batches = self.sets(test.dataset, test.rooms).test_pairs(test.corruption)
            return an.evaluate(self.model(setting), batches)

        return _cached(self._trained(setting) / "scores" / _test_name(test), compute)

    def baselines(self, test: Test) -> comparison.Scores:
        """The same for each baseline."""

        def compute() -> comparison.Scores:
            sets = self.sets(test.dataset, test.rooms)
            scorers = comparison.tuned_baselines(sets, test.corruption)
            return comparison.score_pairs(scorers, sets, test.corruption)

        return _cached(self.folder / "baselines" / _test_name(test), compute)

    def memory(self, setting: Setting) -> list[list[float]]:
        """`score_memory` of the trained model."""

        def compute() -> dict[str, list[list[float]]]:
            scorers = {comparison.OURS: self.model(setting)}
            return comparison.score_memory(scorers, self.sets(setting.dataset), setting.noise)

        return _cached(self._trained(setting) / "scores" / "memory.json", compute)[comparison.OURS]

    def memory_baselines(self, setting: Setting) -> dict[str, list[list[float]]]:
        """The same for each baseline, on the setting's data."""

        def compute() -> dict[str, list[list[float]]]:
            sets = self.sets(setting.dataset)
            scorers = comparison.tuned_baselines(sets, setting.corruption)
            return comparison.score_memory(scorers, sets, setting.noise)

        name = _test_name(Test(setting.dataset, setting.corruption))
        return _cached(self.folder / "baselines" / f"memory,{name}", compute)

    def episodic(self, dataset: str, seed: int) -> dict[str, Any]:
        """The metrics of `alignnet train episodic_qa`."""
        preset = "paper" if self.preset == "paper" else "small"
        setting = EpisodicSetting(preset=preset, dataset=dataset, steps=self.steps, seed=seed)
        with self._open("episodic_qa", setting) as run:
            if not run.finished:
                episodic.run(setting, run, data_dir=self.data_dir, strategy="one_device")
            self.seconds[run.path] = run.metrics()["seconds"]
            return run.metrics()

    def _trained(self, setting: Setting) -> Path:
        setting = self._as_flagged(setting)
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

    def _as_flagged(self, setting: Setting) -> Setting:
        """--preset takes the place of the default one, and --steps that of any length."""
        if setting.preset == Setting.preset:
            setting = dataclasses.replace(setting, preset=self.preset)
        if setting.preset == "paper":  # No short training is of use to it.
            setting = dataclasses.replace(setting, steps=None, batch_size=None)
        return dataclasses.replace(setting, steps=self.steps or setting.steps)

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
    merged = f",rooms={test.rooms}" * (test.rooms > 1)
    return f"{_name(test.dataset, test.corruption)}{merged}.json"


def _cached(path: Path, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    if not path.exists():
        outputs.write_json(path, compute())
    return read_json(path)
