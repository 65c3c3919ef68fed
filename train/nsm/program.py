"""`alignnet train nsm`: reads the data, trains, saves, exports, tests and draws."""

import dataclasses
import sys
from collections.abc import Iterable
from typing import Any

import nsm_keras as nsm
from alignnet_io.files import outputs
from alignnet_io.scenes import Pairs, read_questions, read_scenes
from nsm_keras import plots
from nsm_keras.evaluation import BASELINE
from nsm_keras.saving import Model
from tfds_builders.gqa_style.ontology import find_files
from tfds_builders.scene_qa import splits

from .. import datasets
from ..run_folder import RunFolder
from . import reports, training, tuning


def run(
    setting: training.Setting, folder: RunFolder, *, data_dir: str | None, strategy: str
) -> None:
    """Fills the run folder and prints the results."""
    own_ontology = _read_ontology(setting)
    variants: Iterable[tuple[str, splits.Split]] = ()
    if setting.scenes is not None and setting.questions is not None:
        train, validation, test, test_name = _read_files(setting, setting.scenes, setting.questions)
    else:
        given = {"source_dir": setting.source_dir, "train_size": setting.train_size}
        arguments = {name: value for name, value in given.items() if value is not None}
        builder = datasets.prepare(setting.dataset, data_dir, **arguments)
        parts = splits.for_training(builder, setting.program_supervision)
        train, validation, test, test_name = parts
        variants = splits.variants(builder)
    scenes = {scene.id: scene for scene, _ in train}
    ontology = nsm.Ontology.from_scenes(scenes.values()) | own_ontology
    examples = nsm.Example.from_pairs(train), nsm.Example.from_pairs(validation)

    def fit(setting: training.Setting, part: str = "") -> Model:
        if setting.start_from != "scratch":
            return tuning.train(setting, *examples, ontology, folder, strategy_name=strategy)
        known = nsm.Ontology.built_in() | ontology
        return training.train(setting, *examples, known, folder, strategy_name=strategy, part=part)

    model, baseline = fit(setting), None
    nsm.save(model, folder.model, overwrite=True)
    if setting.baseline and setting.machine != BASELINE:
        baseline = fit(setting.for_baseline(), part=BASELINE)
        nsm.save(baseline, folder.path / BASELINE, overwrite=True)

    print("Testing and exporting.", file=sys.stderr)
    metrics = _score(model, test, baseline) | {"split": test_name}
    if setting.start_from == "pretrained":
        metrics["before_training"] = nsm.evaluate(nsm.pretrained(), test)["accuracy"]
    if validation:
        metrics["validation"] = _score(model, validation)
    others = {name: _score(model, pairs, baseline) for name, pairs in variants}
    metrics |= others
    version = nsm.export(model, folder.saved_model).name
    scene, question = test[0]
    shown = model.ask(scene, question.text)
    outputs.write_json(folder.path / "scene.json", scene.to_dict())
    plots.save_walk(scene, shown, folder.path / "walk.png")

    report = reports.by_type(metrics)
    if "before_training" in metrics:
        report += f"\n\nThe shipped model, before training: {metrics['before_training']:.1%}"
    for name, scores in others.items():
        report += f"\n\n{setting.dataset}, {name} split\n\n{reports.by_type(scores)}"
    if setting.dataset.startswith("room_qa"):
        from ..room_qa import testing  # Only this dataset needs the tracker.

        metrics = testing.run(model, builder, metrics, folder, setting.steps, setting.seed)
        report += f"\n\n{testing.report(metrics)}"
    folder.finish(metrics)
    print(f"\n{setting.questions or setting.dataset}, {test_name}\n\n{report}")
    print(f"\n{shown.question}\n{shown}")
    print(f"\nRun folder: {folder.path}\nSavedModel: {folder.saved_model / version}")


def _score(
    model: Model,
    pairs: splits.Split,
    baseline: Model | None = None,
) -> dict[str, Any]:
    scores = nsm.evaluate(model, pairs, baseline=baseline)
    kept = ("accuracy", "questions", "most_common_answer", "by_structural_type", BASELINE)
    return {name: scores[name] for name in kept if name in scores}


def _read_files(setting: training.Setting, scenes: str, questions: str) -> splits.Parts:
    """The user's own answered questions, parted by scene."""
    stream = read_questions(questions)
    pairs = Pairs(read_scenes(scenes), stream)
    answered = [(scene, q) for scene, q in pairs if q.answer is not None]
    if not pairs.num_paired:
        raise ValueError(
            f"None of the {pairs.num_without_graph:,} questions in {questions} names a scene of "
            f'{scenes}. Give each the "scene_id" of one.'
        )
    if not answered:
        raise ValueError(f'No question in {questions} has an "answer". Training needs them.')
    print(
        f"Read {len(answered):,} questions. Left out {pairs.num_without_graph:,} without a scene, "
        f"and {pairs.num_paired - len(answered):,} without an answer.",
        file=sys.stderr,
    )
    if not setting.program_supervision:
        answered = [(scene, dataclasses.replace(q, program=())) for scene, q in answered]
    elif not any(question.program for _, question in answered):
        raise ValueError(f'No question in {questions} has a "program". Drop --program_supervision.')
    return splits.part(answered)


def _read_ontology(setting: training.Setting) -> nsm.Ontology:
    """That of --ontology, or else the one that gqa_style's questions are generated over."""
    if setting.ontology is not None:
        return nsm.Ontology.read(setting.ontology)
    if setting.dataset.startswith("gqa_style") and setting.source_dir is not None:
        return nsm.Ontology.read(find_files(setting.source_dir)[0].parent)
    return nsm.Ontology()
