"""`alignnet train nsm`: reads the data, trains, saves, exports, tests and draws."""

import functools
import sys
from typing import Any

import tensorflow_datasets as tfds

import nsm_keras as nsm
from tfds_builders.gqa_style.ontology import find_files

from .. import datasets
from ..run_folder import RunFolder, write_json
from . import asking, data, reports, training

_TEST_ONE_IN = 10  # With no other split, one scene in this many is kept for the test.
_WATCH_ONE_IN = 25  # With one other split, one scene in this many is kept for choosing settings.


def run(
    setting: training.Setting, folder: RunFolder, *, data_dir: str | None, strategy: str
) -> None:
    """Fills the run folder and prints the results."""
    own_ontology = _read_ontology(setting)
    given = {"source_dir": setting.source_dir, "train_size": setting.train_size}
    arguments = {name: value for name, value in given.items() if value is not None}
    builder = datasets.prepare(setting.dataset, data_dir, **arguments)
    train, validation, test, test_name = _read_splits(builder, setting.program_supervision)
    ontology = nsm.Ontology.built_in() | nsm.Ontology(attribute_types=train.attribute_types)
    fit = functools.partial(
        training.train,
        examples=train.examples,
        validation=validation.examples,
        ontology=ontology | own_ontology,
        folder=folder,
        strategy_name=strategy,
    )
    model, baseline = fit(setting), None
    nsm.save(model, folder.model, overwrite=True)
    if setting.baseline and setting.machine != reports.BASELINE:
        baseline = fit(setting.for_baseline(), part=reports.BASELINE)
        nsm.save(baseline, folder.path / reports.BASELINE, overwrite=True)

    print("Testing and exporting.", file=sys.stderr)
    metrics = _score(model, test) | {"split": test_name}
    if baseline is not None:
        reports.add_baseline(metrics, _score(baseline, test))
    if validation.examples:
        metrics["validation"] = _score(model, validation)
    folder.clear_exports()
    exported = nsm.export(model, folder.saved_model)
    scene = test.examples[0].scene
    shown = model.ask(scene, test.examples[0].question)
    write_json(folder.path / "scene.json", scene.to_dict())
    asking.save_picture(scene, shown, folder.path / "walk.png")

    report = reports.by_type(metrics)
    if setting.dataset == "room_qa":
        from ..room_qa import testing  # Only this dataset needs the tracker.

        metrics = testing.run(model, builder, metrics, folder)
        report += f"\n\n{testing.report(metrics)}"
    folder.finish(metrics)
    print(f"\n{setting.dataset}, {test_name}\n\n{report}")
    print(f"\n{shown.question}\n{shown}")
    print(f"\nRun folder: {folder.path}\nSavedModel: {exported}")


def _score(model: nsm.NeuralStateMachine, split: data.Split) -> dict[str, Any]:
    scenes, questions = [e.scene for e in split.examples], [e.question for e in split.examples]
    scorer = nsm.Scorer()
    for i, prediction in enumerate(model.predict_answers(scenes, questions)):
        answer = split.examples[i].answer or ""
        scorer.add(nsm.Gold(id=str(i), answer=answer, structural_type=split.types[i]), prediction)
    scores = scorer.result()
    kept = ("accuracy", "questions", "most_common_answer", "by_structural_type")
    return {name: scores[name] for name in kept}


def _read_ontology(setting: training.Setting) -> nsm.Ontology:
    """That of --ontology, or else the one that gqa_style's questions are generated over."""
    if setting.ontology is not None:
        return nsm.Ontology.read(setting.ontology)
    if setting.dataset.startswith("gqa_style") and setting.source_dir is not None:
        return nsm.Ontology.read(find_files(setting.source_dir)[0].parent)
    return nsm.Ontology()


def _read_splits(
    builder: tfds.core.DatasetBuilder, with_programs: bool
) -> tuple[data.Split, data.Split, data.Split, str]:
    """The splits to train on, to watch and to report, and what to call the last."""
    names = builder.info.splits
    train = data.Split()
    if "train" in names:
        train = data.read_split(builder, "train", with_programs=with_programs)
    if not train.examples:
        raise ValueError(
            'The dataset has no training question with an answer. It needs files with "train" in '
            "their names."
        )
    others = {n: data.read_split(builder, n) for n in ("validation", "test") if n in names}
    answered = [name for name, split in others.items() if split.examples]
    if not answered:
        train, test = data.hold_out(train, _TEST_ONE_IN)
        return train, data.Split(), test, f"one scene in {_TEST_ONE_IN}, kept out of training"
    watched = data.Split()
    if len(answered) == 2:
        watched = others["validation"]
    elif len({id(example.scene) for example in train.examples}) >= _WATCH_ONE_IN:
        train, watched = data.hold_out(train, _WATCH_ONE_IN)
    return train, watched, others[answered[-1]], f"{answered[-1]} split"
