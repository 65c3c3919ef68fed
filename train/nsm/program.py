"""`alignnet train nsm`: reads the data, trains, saves, exports, tests and draws."""

import dataclasses
import functools
import sys
from collections.abc import Iterable
from typing import Any

import tensorflow_datasets as tfds

import nsm_keras as nsm
from alignnet_io.files import outputs
from alignnet_io.scenes import Pairs, Question, read_questions, read_scenes
from nsm_keras import plots
from nsm_keras.evaluation import BASELINE
from nsm_keras.photos.detector import SceneDetector
from tfds_builders.gqa_style.ontology import find_files
from tfds_builders.scene_qa import splits

from .. import datasets, run_files
from ..run_folder import RunFolder
from . import photos, reports, training


def run(
    setting: training.Setting, folder: RunFolder, *, data_dir: str | None, strategy: str
) -> None:
    """Fills the run folder and prints the results."""
    own_ontology, builder = _read_ontology(setting), None
    if setting.questions is not None:
        parts = _read_files(setting, setting.questions, data_dir)
    else:
        builder = _prepare(setting, folder, data_dir)
        parts = splits.for_training(builder, setting.program_supervision)
    train, validation, test, test_name = parts
    model, baseline = _train(setting, train, validation, own_ontology, folder, strategy)

    print("Testing and exporting.", file=sys.stderr)
    metrics = _score(model, test, baseline)
    metrics["split"] = test_name
    if setting.start_from == "pretrained":
        metrics["before_training"] = _score(nsm.pretrained(setting.machine), test)["accuracy"]
    if validation:
        metrics["validation"] = _score(model, validation)
    report = reports.of_a_run(metrics)
    for name, pairs in () if builder is None else splits.variants(builder):
        metrics[name] = _score(model, pairs, baseline)
        report += f"\n\n{setting.dataset}, {name} split\n\n{reports.by_type(metrics[name])}"
    served = nsm.export(model, folder.saved_model)
    shown = _leave_an_example(model, test[0][0], test[0][1].text, folder)
    if setting.dataset.startswith("room_qa"):
        from ..room_qa import testing  # Only this dataset needs the tracker.

        metrics = testing.run(model, builder, metrics, folder, setting.steps, setting.seed)
        report += f"\n\n{testing.report(metrics)}"
    folder.finish(metrics)
    print(f"\n{setting.questions or setting.dataset}, {test_name}\n\n{report}")
    print(f"\n{shown.question}\n{shown}")
    print(f"\nRun folder: {folder.path}\nSavedModel: {folder.saved_model / served.name}")


def _prepare(
    setting: training.Setting, folder: RunFolder, data_dir: str | None
) -> tfds.core.DatasetBuilder:
    """The dataset: its newest version, or the one that an interrupted run began on."""
    is_resumed = folder.checkpoints.exists()
    stored = (run_files.read_config(folder.path) or {}) if is_resumed else {}
    given = {"source_dir": setting.source_dir, "train_size": setting.train_size}
    given["version"] = stored.get("dataset_version")
    arguments = {name: value for name, value in given.items() if value is not None}
    builder = datasets.prepare(setting.dataset, data_dir, **arguments)
    folder.record(dataset_version=str(builder.version))
    return builder


def _train(
    setting: training.Setting,
    train: splits.Split,
    validation: splits.Split,
    own_ontology: nsm.Ontology,
    folder: RunFolder,
    strategy: str,
) -> tuple[nsm.StateMachine, nsm.StateMachine | None]:
    """Trains and saves the model, and the question-only one if it is asked for."""
    scenes = {scene.id: scene for scene, _ in train}
    ontology = nsm.Ontology.from_scenes(scenes.values()) | own_ontology
    fit = functools.partial(training.train, strategy_name=strategy)
    model = fit(setting, train, validation, ontology, folder)
    nsm.save(model, folder.model, overwrite=True)
    if not setting.baseline or setting.machine == BASELINE:
        return model, None
    baseline = fit(setting.for_baseline(), train, validation, ontology, folder, part=BASELINE)
    nsm.save(baseline, folder.path / BASELINE, overwrite=True)
    return model, baseline


def _leave_an_example(
    model: nsm.StateMachine, scene: nsm.Scene, question: str, folder: RunFolder
) -> nsm.Answer:
    """Writes a scene to try `ask` on, and the picture of an answer about it."""
    answer = model.ask(scene, question)
    outputs.write_json(folder.path / "scene.json", scene.to_dict())
    plots.save_walk(scene, answer, folder.path / "walk.png")
    return answer


def _score(
    model: nsm.StateMachine, pairs: splits.Split, baseline: nsm.StateMachine | None = None
) -> dict[str, Any]:
    scores = nsm.evaluate(model, pairs, baseline=baseline)
    kept = ("accuracy", "questions", "most_common_answer", "by_structural_type", BASELINE)
    return {name: scores[name] for name in kept if name in scores}


def _read_files(setting: training.Setting, questions: str, data_dir: str | None) -> splits.Parts:
    """The user's own answered questions, parted by scene."""
    stream: Iterable[Question] = read_questions(questions)
    if setting.images is None:
        pairs = Pairs(read_scenes(str(setting.scenes)), stream)
    else:
        stream = list(photos.without_programs(stream))
        asked = photos.asked_about(setting.images, stream)
        detector = SceneDetector.load(setting.names or (), setting.weights)
        pairs = Pairs(photos.scenes_of(asked, detector, data_dir), stream)
    answered = [(scene, q) for scene, q in pairs if q.answer is not None]
    if not pairs.num_paired:
        raise ValueError(
            f"None of the {pairs.num_without_graph:,} questions in {questions} names a scene of "
            f'{setting.images or setting.scenes}. Give each the "scene_id" of one.'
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
