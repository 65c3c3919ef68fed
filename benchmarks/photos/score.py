"""Prints the accuracy on GQA's held-out photos by question type, beside the baselines.

python -m benchmarks.photos.score GQA_FOLDER CACHE_FOLDER [--development]
"""

import argparse
import collections
import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import nsm_keras as nsm
from alignnet_io.scenes import Question, Scene
from benchmarks.photos import splits
from nsm_keras.photos.detector import SceneDetector

_MACHINES = ("tree", "published")
_OPENING_WORDS = 3
_CONFIDENCE = 2.5, 97.5  # Percentiles, over resamplings of the photos.
_RESAMPLINGS = 2000


def are_right(
    model: nsm.StateMachine, scenes: Iterable[Scene], asked: list[list[Question]]
) -> np.ndarray:
    """[questions] for each photo's questions in turn."""
    return np.array(
        [
            answer == question.answer
            for scene, questions in zip(scenes, asked, strict=False)
            for question, answer in zip(
                questions,
                model.predict_answers([scene] * len(questions), [q.text for q in questions]),
                strict=True,
            )
        ]
    )


def by_opening_words(known: list[list[Question]], asked: list[list[Question]]) -> np.ndarray:
    """`are_right` for the commonest answer to the known questions that open with the same words."""

    def openings(question: Question) -> list[tuple[str, ...]]:
        return [tuple(question.text.split()[:n]) for n in range(_OPENING_WORDS, -1, -1)]

    counts: dict[tuple[str, ...], collections.Counter] = {}
    for question in itertools.chain(*known):
        for opening in openings(question):
            counts.setdefault(opening, collections.Counter())[question.answer] += 1
    return np.array(
        [
            next(counts[o] for o in openings(q) if o in counts).most_common(1)[0][0] == q.answer
            for q in itertools.chain(*asked)
        ]
    )


def print_table(columns: dict[str, np.ndarray], asked: list[list[Question]]) -> None:
    """One row for each of GQA's structural types."""
    questions = list(itertools.chain(*asked))
    types = np.array([question.structural_type or "not given" for question in questions])
    print(f"| type | questions | {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) + 1)}")
    for kind in [*sorted(set(types)), "all"]:
        rows = (types == kind) | (kind == "all")
        figures = " | ".join(f"{100 * right[rows].mean():.1f}" for right in columns.values())
        print(f"| {kind} | {rows.sum():,} | {figures} |")


def interval(right: np.ndarray, asked: list[list[Question]]) -> np.ndarray:
    """The accuracy's 95% interval. Questions about one photo are not independent."""
    sizes = np.array([len(questions) for questions in asked])
    totals = np.add.reduceat(right.astype(int), np.cumsum(sizes) - sizes)
    drawn = np.random.default_rng(0).integers(len(sizes), size=[_RESAMPLINGS, len(sizes)])
    return np.percentile(100 * totals[drawn].sum(1) / sizes[drawn].sum(1), _CONFIDENCE)


def main() -> None:
    """Scores each column in turn."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--development", action="store_true")
    flags = parser.parse_args()
    photos = list(splits.photos(flags.folder, flags.cache, held_out=not flags.development))
    scenes = [SceneDetector.load().scene(regions) for regions, _ in photos]
    asked, columns = [questions for _, questions in photos], {}
    for machine in _MACHINES:
        model = nsm.pretrained(machine)
        columns[machine] = are_right(model, scenes, asked)
        columns[f"{machine}, no photo"] = are_right(model, itertools.repeat(Scene([])), asked)
    other_split = splits.questions(flags.folder, held_out=flags.development)
    columns["question only"] = by_opening_words(other_split, asked)
    print_table(columns, asked)
    for machine in _MACHINES:
        low, high = interval(columns[machine], asked)
        print(f"\nThe 95% interval of {machine} is {low:.1f} to {high:.1f}.")


if __name__ == "__main__":
    main()
