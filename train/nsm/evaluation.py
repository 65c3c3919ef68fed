"""`alignnet evaluate nsm`: scores a model on a file of questions, and prints the tables."""

import contextlib
import json
import sys
from pathlib import Path

import tqdm

import nsm_keras as nsm
from alignnet_io.files import outputs
from alignnet_io.scenes import Choices, Pairs, Question
from nsm_keras.evaluation import BASELINE
from nsm_keras.saving import Model

from ..run_folder import read_json
from ..tables import percent
from . import reports


def run(
    model_folder: str | None,
    pairs: Pairs,
    choices: dict[str, Choices],
    *,
    output: Path | None,
    predictions: Path | None,
    is_vqa: bool = False,
    on_photos: bool = False,
    overwrite: bool = False,
) -> None:
    """Prints the metrics, and writes the files that are asked for."""
    model = nsm.pretrained() if model_folder is None else nsm.load(model_folder)
    baseline = None if model_folder is None else _load_baseline(Path(model_folder).expanduser())
    written, is_gqa = 0, not is_vqa
    graph, source = ("photo", "images") if on_photos else ("graph", "scenes")
    with contextlib.ExitStack() as stack:
        file = None
        if predictions is not None:
            partial = stack.enter_context(outputs.file(predictions, overwrite=overwrite))
            file = stack.enter_context(partial.open("w"))

        def note(question: Question, answer: str) -> None:
            nonlocal written, is_gqa
            is_gqa &= not (question.is_executable or question.scene_id.startswith("CLEVR_"))
            if file is not None:
                entry = json.dumps(_prediction(question, answer, is_vqa))
                written += file.write((",\n" if written else "[") + entry)

        shown = tqdm.tqdm(pairs, "answering", unit=" questions", disable=None, file=sys.stderr)
        scores = nsm.evaluate(model, shown, choices=choices, baseline=baseline, on_answer=note)
        if not pairs.num_paired:
            raise ValueError(
                f"None of the {pairs.num_without_graph:,} questions in --questions has a {graph} "
                f"in --{source}. Name the {source} and the questions of one split."
            )
        if file is not None:
            file.write("]\n")

    scores["without_graph"] = pairs.num_without_graph
    if output is not None:
        outputs.write_json(output, scores, overwrite=overwrite)
    print(
        f"Answered {pairs.num_paired:,} questions, and left out {pairs.num_without_graph:,} that "
        f"have no {graph}. Scored the {scores['questions']:,} that are balanced and have an answer."
    )
    if scores["questions"]:
        print(f"\n{reports.by_type(scores)}")
        for name in ("semantic_type", "steps"):
            if scores[f"by_{name}"]:
                print(f"\n{reports.breakdown(scores, name)}")
        if is_gqa:
            print(f"\n{reports.official(scores)}")
        if is_vqa:
            print(f'\nAccuracy is VQA\'s. Always "yes" scores {percent(scores["always_yes"])}%.')


def _prediction(question: Question, answer: str, is_vqa: bool) -> dict[str, str | int]:
    """One entry of the file that the benchmark's own script reads."""
    if not is_vqa:
        return {"questionId": question.id, "prediction": answer}
    identity = int(question.id) if question.id.isdecimal() else question.id
    return {"question_id": identity, "answer": answer}


def _load_baseline(run: Path) -> Model | None:
    """The question-only model, if the run trained one."""
    metrics = run / "metrics.json"
    is_there = (run / BASELINE).is_dir() and metrics.exists() and BASELINE in read_json(metrics)
    return nsm.load(run / BASELINE) if is_there else None
