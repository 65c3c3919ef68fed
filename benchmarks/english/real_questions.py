"""Scores a model on real GQA questions, with the development split apart from the rest.

    python -m benchmarks.english.real_questions FOLDER [--model=MODEL] [--rest | --calibrate]

FOLDER holds the files that `SETS` names. Only the development split is scored unless --rest is
given, so that work on the model is not steered by the rest. With --calibrate, it prints the
constants of `nsm_keras.tree.machine.verdict.CALIBRATION` that fit the development split best.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from scipy import optimize

import nsm_keras as nsm
from alignnet_io.scenes import Pairs, Question, Scene, read_questions, read_scenes
from nsm_keras.tree.machine.verdict import CALIBRATION, settle

SETS = {
    "staged": ("staged/sceneGraphs.json", "staged/questions.json"),
    "sample": ("sample/sceneGraphs.json", "sample/questions.json"),
    "carets": ("val_sceneGraphs.json", "carets_questions.json"),
}
_PHOTOS = "testdev_half/testdev_balanced_questions.json"  # Says which photo a staged one is about.
_SURE = 0.9
_BATCH = 32
_PENALTY = 0.5  # On the squares of the constants.

Split = list[tuple[Scene, Question]]


def read_sets(folder: Path) -> Iterator[tuple[str, Split, Split]]:
    """Each set's name, the questions on the first half of its images by id, and the others."""
    photos = {
        key: row["imageId"] for key, row in json.loads((folder / _PHOTOS).read_bytes()).items()
    }
    for name, (scene_file, question_file) in SETS.items():
        scenes = read_scenes(folder / scene_file)
        images = sorted(set(photos.values()) if name == "staged" else scenes)
        first = set(images[: len(images) // 2])
        halves: tuple[Split, Split] = [], []
        for scene, question in Pairs(scenes, read_questions(folder / question_file)):
            image = photos[question.id] if name == "staged" else scene.id
            halves[image not in first].append((scene, question))
        yield name, *halves


def calibrate(model: nsm.TreeStateMachine, pairs: Split) -> dict[str, float]:
    """A logistic regression of being right on the evidence, where the guess is the answer."""
    judge = tf.function(lambda x: settle(*model.reason(x)), [model.request_spec], autograph=False)
    rows, signs = [], []
    for request, answers in _batches(pairs):
        verdict = judge(request)
        rows.append(verdict.evidence[verdict.text == verdict.guess].numpy())
        signs.append(np.where(verdict.guess == answers, 1, -1)[verdict.text == verdict.guess])
    signed = np.concatenate(rows) * np.concatenate(signs)[:, None]
    best = optimize.minimize(
        lambda w: np.logaddexp(0, -signed @ w).sum() + _PENALTY * w @ w, np.zeros(len(CALIBRATION))
    )
    return dict(zip(CALIBRATION, best.x.round(2).tolist(), strict=True))


def tally(respond: Callable, pairs: Split) -> Counter[str]:
    """How many questions, right guesses, unknowns, confident answers and right ones of those."""
    counts = Counter(questions=len(pairs))
    counts["commonest"] = Counter(q.answer for _, q in pairs).most_common(1)[0][1]
    for request, answers in _batches(pairs):
        response = respond(request)
        is_sure = response["confidence"].numpy() >= _SURE
        counts["right"] += int(np.sum(response["guess"] == answers))
        counts["unknown"] += int(np.sum(response["answer"] == "unknown"))
        counts["sure"] += int(is_sure.sum())
        counts["sure and right"] += int(np.sum((response["answer"] == answers)[is_sure]))
    return counts


def _batches(pairs: Split) -> Iterator[tuple[dict[str, tf.Tensor], tf.Tensor]]:
    for start in range(0, len(pairs), _BATCH):
        scenes, questions = zip(*pairs[start : start + _BATCH], strict=True)
        request = nsm.make_request(scenes, [question.text for question in questions], boxes=True)
        yield (
            tf.nest.map_structure(tf.constant, request),
            tf.constant([q.answer for q in questions]),
        )


def main() -> None:
    """Prints a row for each set and half."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--rest", action="store_true")
    parser.add_argument("--calibrate", action="store_true")
    arguments = parser.parse_args()
    model = nsm.load(arguments.model) if arguments.model else nsm.pretrained()
    sets = list(read_sets(arguments.folder))
    if arguments.calibrate:
        print(calibrate(model, [pair for _, development, _ in sets for pair in development]))
        return
    graph = tf.function(model.respond, [model.request_spec], autograph=False)

    def respond(request: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        return graph({name: request[name] for name in model.request_spec})

    for place, half in enumerate(("development", "rest")[: 1 + arguments.rest]):
        rows = {name: tally(respond, halves[place]) for name, *halves in sets}
        rows["all"] = sum(rows.values(), Counter())
        for name, n in rows.items():
            print(
                f"{half:12}{name:7}{n['questions']:6}  right {n['right'] / n['questions']:.1%}  "
                f"commonest {n['commonest'] / n['questions']:.1%}  "
                f"unknown {n['unknown'] / n['questions']:.1%}  "
                f"sure {n['sure'] / n['questions']:.1%}, of which right "
                f"{n['sure and right'] / max(n['sure'], 1):.1%}"
            )


if __name__ == "__main__":
    main()
