"""The tables that `train nsm` and `evaluate nsm` print."""

from collections.abc import Mapping
from typing import Any

from nsm_keras.evaluation import BASELINE

from ..tables import markdown, percent


def by_type(scores: Mapping[str, Any]) -> str:
    """Accuracy by structural type, beside that of the baselines."""
    rows = {"all": scores, **scores["by_structural_type"]}
    columns = [key for key in ("accuracy", BASELINE, "most_common_answer") if key in scores]
    return markdown(
        ["type", "questions", *(f"{key.replace('_', ' ')} (%)" for key in columns)],
        [
            [name, f"{row['questions']:,}", *(percent(row[key]) for key in columns)]
            for name, row in rows.items()
        ],
    )


def of_a_run(metrics: Mapping[str, Any]) -> str:
    """`by_type`, and the accuracy that the run started with, if that was measured."""
    if "before_training" not in metrics:
        return by_type(metrics)
    before = f"The shipped model, before training: {metrics['before_training']:.1%}"
    return f"{by_type(metrics)}\n\n{before}"


def of_an_evaluation(scores: Mapping[str, Any], *, is_gqa: bool, is_vqa: bool) -> str:
    """Every table that the questions allow, and their benchmark's own metrics."""
    parts = [by_type(scores)]
    typed = sum(row["questions"] for row in scores["by_structural_type"].values())
    if 0 < typed < scores["questions"]:
        parts.append(
            f"Questions without a type, which count in 'all': {scores['questions'] - typed:,}."
        )
    parts += [breakdown(scores, x) for x in ("semantic_type", "steps") if scores[f"by_{x}"]]
    if is_gqa:
        parts.append(official(scores))
    if is_vqa:
        parts.append(f'Accuracy is VQA\'s. Always "yes" scores {percent(scores["always_yes"])}%.')
    return "\n\n".join(parts)


def breakdown(scores: Mapping[str, Any], name: str) -> str:
    """Accuracy by "semantic_type", "words" or "steps"."""
    return markdown(
        [name.replace("_", " "), "questions", "accuracy (%)"],
        [
            [k, f"{r['questions']:,}", percent(r["accuracy"])]
            for k, r in scores[f"by_{name}"].items()
        ],
    )


def official(scores: Mapping[str, Any]) -> str:
    """GQA's metrics, and for each that is missing, what it needs."""
    everything = "needs the entailed questions, which GQA's all_questions file has"
    choices = "needs GQA's choices file, as --choices"
    needs = {
        "binary": "needs questions with a type other than query",
        "open": "needs questions of the type query",
        "consistency": everything,
        "validity": choices,
        "plausibility": choices,
        "distribution": "needs questions with groups.global",
    }
    lines = []
    for name, need in needs.items():
        if scores[name] is None:
            text = f"-  ({need})"
        elif name == "distribution":
            text = f"{scores[name]:.2f}  (lower is better)"
        else:
            text = f"{percent(scores[name])}%"
            if name == "consistency" and (missing := scores["entailed_missing"]):
                text += f"  (without {missing:,} entailed questions; the full figure {everything})"
        lines.append(f"{name:<13} {text}")
    return "\n".join(lines)
