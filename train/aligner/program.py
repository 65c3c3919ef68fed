"""`alignnet train aligner`: trains, saves, exports, tests and draws."""

import sys
from collections.abc import Mapping
from typing import Any

import tf_alignnet as an
from tf_alignnet.metrics import Scorer

from ..run_folder import RunFolder
from . import comparison, pictures, rooms, training

# A model with counted placement is also tested on sets of so many rooms together.
_ROOMS_MERGED = 4


def run(
    setting: training.Setting, folder: RunFolder, *, data_dir: str | None, strategy: str
) -> None:
    """Fills the run folder and prints the results."""
    sets, corruption = rooms.load(setting.dataset, data_dir), setting.corruption
    model = training.train(setting, sets, folder, strategy=strategy)
    version = an.export(model, folder.saved_model).name
    an.export(an.ObjectMemory(model, capacity=sets.test.shape[1]), folder.saved_memory)

    print("Testing.", file=sys.stderr)
    scorers = comparison.beside_baselines(model, sets, corruption)
    scores = _test_pairs(scorers, sets, setting)
    results: dict[str, Any] = {**scores[comparison.OURS], "pairs": scores}

    drivers = {
        k: scorers[k] for k in (comparison.OURS, comparison.HUNGARIAN, comparison.LIKELIHOOD)
    }
    results["memory"] = comparison.score_memory(drivers, sets, setting.noise)
    print(f"\nRight ids (%) from the memory, over {comparison.MEMORY_STEPS} steps\n")
    print(comparison.memory_table(results["memory"]))

    if model.placement == "counted":
        large = sets.merged(_ROOMS_MERGED)
        scorers = comparison.beside_baselines(model, large, corruption)
        results["large_sets"] = _test_pairs(scorers, large, setting)

    pictures.save(pictures.pairs(model, sets, corruption), folder.path / "pairs.png")
    pictures.save(pictures.memory(model, sets, setting.noise), folder.path / "memory.png")
    folder.finish(results)
    print(f"\nRun folder: {folder.path}\nSavedModel: {folder.saved_model / version}")


def _test_pairs(
    scorers: Mapping[str, Scorer], sets: rooms.Sets, setting: training.Setting
) -> comparison.Scores:
    scores = comparison.score_pairs(scorers, sets, setting.corruption)
    pairs, slots, _ = sets.test.shape
    print(f"\n{pairs:,} test pairs of {slots} slots of {setting.dataset}, noise {setting.noise}\n")
    print(comparison.pairs_table(scores))
    return scores
