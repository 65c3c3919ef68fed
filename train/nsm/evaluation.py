"""`alignnet evaluate nsm`: streams a question file through a model, and scores the answers."""

import contextlib
import itertools
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TextIO

import tqdm

import nsm_keras as nsm
from tfds_builders.scene_qa import readers, schema
from tfds_builders.scene_qa.gqa_format import Choices

from ..run_folder import atomic_file, read_json, write_json
from . import reports
from .data import to_scene

_BATCH = 256
# What GQA's own script accepts for "what do they have in common?", whatever the choices file says.
_COMMON = Choices(*[("color", "material", "shape")] * 2)


def run(
    model_folder: str,
    scenes: str,
    questions: str,
    choices: str | None,
    *,
    output: Path | None,
    predictions: Path | None,
) -> None:
    """Prints the metrics, and writes the files that are asked for."""
    stream = readers.read_questions(questions)
    pairs = readers.Pairs(readers.read_scenes(scenes), stream)
    accepted = readers.read_choices(choices) if choices else {}
    models = _load(model_folder)
    scorers, unanswered, is_gqa = [nsm.Scorer() for _ in models], 0, True
    with contextlib.ExitStack() as stack:
        file = None
        if predictions is not None:
            file = stack.enter_context(stack.enter_context(atomic_file(predictions)).open("w"))
        for number, (question, answers) in enumerate(_predict(models, pairs)):
            _write(file, ",\n" if number else "[", question.id, answers[0])
            is_gqa &= not question.is_executable
            if question.answer is None:
                unanswered += 1
            else:
                gold = _gold(question, accepted)
                for scorer, answer in zip(scorers, answers, strict=True):
                    scorer.add(gold, answer)
        if not pairs.num_paired:
            raise ValueError(
                f"None of the {pairs.num_without_graph:,} questions in {questions} has a graph in "
                f"{scenes}. Name the scenes and the questions of one split."
            )
        if file is not None:
            file.write("]\n")

    scores = scorers[0].result()
    if len(scorers) > 1:
        reports.add_baseline(scores, scorers[1].result())
    scores |= {"without_graph": pairs.num_without_graph, "without_answer": unanswered}
    if output is not None:
        write_json(output, scores)
    print(
        f"Answered {pairs.num_paired:,} questions, and left out {pairs.num_without_graph:,} that "
        f"have no graph. Scored the {scores['questions']:,} that are balanced and have an answer."
    )
    if scores["questions"]:
        print(f"\n{reports.by_type(scores)}")
        for name in ("semantic_type", "steps"):
            if scores[f"by_{name}"]:
                print(f"\n{reports.breakdown(scores, name)}")
        if is_gqa:
            print(f"\n{reports.official(scores)}")


def _load(folder: str) -> list[nsm.NeuralStateMachine]:
    """The model, and then the question-only baseline if its run trained one."""
    models = [nsm.load(folder)]
    metrics = Path(folder).expanduser() / "metrics.json"
    baseline = metrics.with_name(reports.BASELINE)
    if baseline.is_dir() and metrics.exists() and reports.BASELINE in read_json(metrics):
        models.append(nsm.load(baseline))
    return models


def _predict(
    models: Sequence[nsm.NeuralStateMachine], pairs: Iterable[tuple[schema.Scene, schema.Question]]
) -> Iterator[tuple[schema.Question, tuple[str, ...]]]:
    remaining = iter(
        tqdm.tqdm(pairs, "answering", unit=" questions", disable=None, file=sys.stderr)
    )
    while batch := list(itertools.islice(remaining, _BATCH)):
        scenes, questions = zip(*batch, strict=True)
        converted = {key: to_scene(scene) for key, scene in {s.id: s for s in scenes}.items()}
        graphs, texts = [converted[scene.id] for scene in scenes], [q.text for q in questions]
        answers = [model.predict_answers(graphs, texts) for model in models]
        yield from zip(questions, zip(*answers, strict=True), strict=True)


def _write(file: TextIO | None, before: str, question_id: str, prediction: str) -> None:
    if file is not None:
        file.write(before + json.dumps({"questionId": question_id, "prediction": prediction}))


def _gold(question: schema.Question, accepted: Mapping[str, Choices]) -> nsm.Gold:
    choices = accepted.get(question.id)
    if choices and question.program and question.program[-1].operation == "common":
        choices = _COMMON
    return nsm.Gold(
        id=question.id,
        answer=question.answer or "",
        structural_type=question.structural_type,
        semantic_type=question.semantic_type,
        words=len(question.text.split()),
        steps=question.reasoning_steps,
        is_balanced=question.is_balanced,
        entailed=question.entailed,
        group=question.group,
        valid=choices.valid if choices else None,
        plausible=choices.plausible if choices else None,
    )
