"""`alignnet evaluate nsm`: scores a model on a file of questions, and prints the tables."""

import contextlib
import itertools
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import tqdm

import nsm_keras as nsm
from alignnet_io.files import outputs, paths
from alignnet_io.scenes import Choices, Pairs, Question
from nsm_keras.evaluation import BASELINE

from ..run_folder import read_json
from . import reports
from .models import read_model


def run(
    model_folder: str | None,
    pairs: Pairs,
    choices: dict[str, Choices],
    *,
    machine: str | None = None,
    output: Path | None,
    predictions: Path | None,
    is_vqa: bool = False,
    source: str = "scenes",
    overwrite: bool = False,
) -> None:
    """Prints the metrics, and writes the files that are asked for. `source` is the scenes' flag."""
    model = read_model(model_folder, machine)
    baseline = None if model_folder is None else _load_baseline(paths.local(model_folder))
    graph = {"scenes": "graph", "images": "photo", "observations": "recording"}[source]
    is_gqa = not is_vqa and source != "observations"
    with _predictions(predictions, is_vqa, overwrite) as write:

        def note(question: Question, answer: str) -> None:
            nonlocal is_gqa
            is_gqa &= not (question.is_executable or question.scene_id.startswith("CLEVR_"))
            write(question, answer)

        shown = tqdm.tqdm(pairs, "answering", unit=" questions", disable=None, file=sys.stderr)
        scores = nsm.evaluate(model, shown, choices=choices, baseline=baseline, on_answer=note)
        if not pairs.num_paired:
            raise ValueError(
                f"None of the {pairs.num_without_graph:,} questions in --questions has a {graph} "
                f"in --{source}. Name the {source} and the questions of one split."
            )

    scores["without_graph"] = pairs.num_without_graph
    if output is not None:
        outputs.write_json(output, scores, overwrite=overwrite)
    print(
        f"Answered {pairs.num_paired:,} questions, and left out {pairs.num_without_graph:,} that "
        f"have no {graph}. Scored the {scores['questions']:,} that have an answer"
        f"{' and are balanced' * (is_gqa and scores['questions'] < pairs.num_paired)}."
    )
    if scores["questions"]:
        print(f"\n{reports.of_an_evaluation(scores, is_gqa=is_gqa, is_vqa=is_vqa)}")


@contextlib.contextmanager
def _predictions(
    path: Path | None, is_vqa: bool, overwrite: bool
) -> Iterator[Callable[[Question, str], object]]:
    """What streams each answer into a JSON list. The file appears only if all goes well."""
    if path is None:
        yield lambda question, answer: None
        return
    with outputs.file(path, overwrite=overwrite) as partial, partial.open("w") as file:
        leads = itertools.chain(["["], itertools.repeat(",\n"))

        def write(question: Question, answer: str) -> None:
            file.write(next(leads) + json.dumps(_prediction(question, answer, is_vqa)))

        yield write
        file.write("]\n")


def _prediction(question: Question, answer: str, is_vqa: bool) -> dict[str, str | int]:
    """One entry of the file that the benchmark's own script reads."""
    if not is_vqa:
        return {"questionId": question.id, "prediction": answer}
    identity = int(question.id) if question.id.isdecimal() else question.id
    return {"question_id": identity, "answer": answer}


def _load_baseline(run: Path) -> nsm.StateMachine | None:
    """The question-only model, if the run trained one."""
    metrics = run / "metrics.json"
    is_there = (run / BASELINE).is_dir() and metrics.exists() and BASELINE in read_json(metrics)
    return nsm.load(run / BASELINE) if is_there else None
