"""Streams questions through a model, and scores the answers."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from alignnet_io.scenes import Choices, Question, Scene
from nsm_keras.metrics import Gold, Scorer
from nsm_keras.state_machine import StateMachine

BASELINE = "question_only"  # Its machine, its folder within a run, and its key in the metrics.
_BATCH = 256
# What GQA's own script accepts for "what do they have in common?", whatever the choices file says.
_COMMON = Choices(*[("color", "material", "shape")] * 2)


def evaluate(
    model: StateMachine,
    pairs: Iterable[tuple[Scene, Question]],
    *,
    choices: Mapping[str, Choices] | None = None,
    baseline: StateMachine | None = None,
    on_answer: Callable[[Question, str], object] = lambda question, answer: None,
) -> dict[str, Any]:
    """The figures of `Scorer.result`, and "without_answer": the questions that could not be scored.

    Args:
        model: Gives the answers.
        pairs: Each question after its scene, as `Pairs` or a dataset's `read_split` gives them.
        choices: What `read_choices` gives, for validity and plausibility.
        baseline: Its accuracy is added as "question_only", overall and by structural type.
        on_answer: Is called with each question and the model's answer.
    """
    models = [model] if baseline is None else [model, baseline]
    scorers, unanswered, remaining = [Scorer() for _ in models], 0, iter(pairs)
    while batch := list(itertools.islice(remaining, _BATCH)):
        scenes, questions = zip(*batch, strict=True)
        texts = [question.text for question in questions]
        given = [question.choices for question in questions]
        if any(given) and not model.reads_time:
            warnings.warn(f"The machine {model.machine!r} ignores the choices.", stacklevel=1)
        answered = (
            each.predict_answers(scenes, texts, choices=given if each.reads_time else None)
            for each in models
        )
        for question, *answers in zip(questions, *answered, strict=True):
            on_answer(question, answers[0])
            if question.answer is None:
                unanswered += 1
                continue
            for scorer, answer in zip(scorers, answers, strict=True):
                scorer.add(_gold(question, choices or {}), answer)
    scores: dict[str, Any] = scorers[0].result() | {"without_answer": unanswered}
    if baseline is not None:
        theirs = scorers[1].result()
        scores[BASELINE] = theirs["accuracy"]
        for kind, row in scores["by_structural_type"].items():
            row[BASELINE] = theirs["by_structural_type"][kind]["accuracy"]
    return scores


def _gold(question: Question, accepted: Mapping[str, Choices]) -> Gold:
    choices = accepted.get(question.id)
    if choices and question.program and question.program[-1].operation == "common":
        choices = _COMMON
    return Gold(
        id=question.id,
        answer=question.answer or "",
        structural_type=question.structural_type,
        semantic_type=question.semantic_type,
        words=len(question.text.split()),
        steps=question.reasoning_steps,
        is_balanced=question.is_balanced,
        entailed=question.entailed,
        group=question.group,
        answers=question.answers,
        valid=choices.valid if choices else None,
        plausible=choices.plausible if choices else None,
    )
