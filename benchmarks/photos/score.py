"""Prints how both machines and the baselines answer questions about photos.

python -m benchmarks.photos.score GQA_FOLDER [--vqa=FOLDER] [--everyday=FILE] [--data_dir=FOLDER]

The model-labelled questions of everyday.csv, which are about held-out photos of testdev_half, are
always scored. --everyday names a file of more about that folder's photos.
"""

import argparse
import collections
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import tensorflow as tf

import nsm_keras as nsm
from alignnet_io.scenes import Pairs, Question, Scene, read_questions
from alignnet_io.scenes.formats import vqa
from benchmarks.photos.baseline import Baseline
from nsm_keras import vqa_accuracy
from nsm_keras.photos.detector import PhotoScene, SceneDetector
from nsm_keras.photos.learning import everyday
from train.nsm import photos

_EVERYDAY = Path(__file__).with_name("everyday.csv")
_SURE = 0.9
_INTERVAL, _RESAMPLINGS = (2.5, 97.5), 2000  # Percentiles, over resamplings of the photos.
_OPENING_WORDS = 3

Answerer = Callable[[PhotoScene, list[str]], Mapping[str, Sequence]]


def of_machine(model: nsm.StateMachine) -> Answerer:
    """Gives each question's "guess", the "answer" that a user sees, and its "confidence"."""
    respond = tf.function(model.respond, [model.request_spec], autograph=False)

    def answer(scene: PhotoScene, questions: list[str]) -> Mapping[str, Sequence]:
        response = respond(model.request([scene] * len(questions), questions))
        texts = {x: [t.decode() for t in response[x].numpy()] for x in ("guess", "answer")}
        return texts | {"confidence": response["confidence"].numpy()}

    return answer


def without_the_photo(known: Sequence[Question]) -> Answerer:
    """Gives the commonest answer of the known questions that open with the same words."""

    def openings(text: str) -> list[tuple[str, ...]]:
        return [tuple(text.split()[:n]) for n in range(_OPENING_WORDS, -1, -1)]

    counts: dict[tuple[str, ...], collections.Counter] = {}
    for question in known:
        for opening in openings(question.text):
            counts.setdefault(opening, collections.Counter())[question.answer] += 1
    return lambda _, texts: {
        "guess": [
            next(counts[x] for x in openings(t) if x in counts).most_common(1)[0][0] for t in texts
        ]
    }


def answered(
    answerers: Mapping[str, Answerer],
    pairs: Sequence[tuple[Scene, Question]],
    credit: Callable[[Question, str], float],
    kind: Callable[[Question], str],
    judged: str = "guess",
) -> pd.DataFrame:
    """A row for each question and answerer. `judged` is the field that its accuracy is of."""
    by_photo: dict[str, list] = {}
    for scene, question in pairs:
        by_photo.setdefault(scene.id, [scene]).append(question)
    rows = []
    for scene, *questions in by_photo.values():
        for name, answerer in answerers.items():
            found = pd.DataFrame(answerer(scene, [question.text for question in questions]))
            for question, row in zip(questions, found.to_dict("records"), strict=True):
                right, shown = (
                    credit(question, row.get(x, row["guess"])) for x in (judged, "answer")
                )
                row |= {"question": question.text, "truth": question.answer, "shown": shown}
                rows.append(
                    row | {"by": name, "photo": scene.id, "type": kind(question), "right": right}
                )
    return pd.DataFrame(rows)


def report(title: str, rows: pd.DataFrame) -> None:
    """Accuracy by type, its interval, and how often a sure answer is right."""
    both = pd.concat([rows, rows.assign(type="~all")])
    table = 100 * both.pivot_table("right", "type", "by", sort=True)[rows["by"].unique()]
    table.insert(0, "questions", both[both["by"] == rows["by"][0]].groupby("type").size())
    print(f"\n{title}\n{table.round(1).to_string()}")
    for name, own in rows.dropna(subset="confidence").groupby("by", sort=False):
        totals = own.groupby("photo")["right"].agg(["sum", "size"]).to_numpy()
        drawn = totals[
            np.random.default_rng(0).integers(len(totals), size=[_RESAMPLINGS, len(totals)])
        ]
        low, high = np.percentile(100 * np.divide(*drawn.sum(axis=1).T), _INTERVAL)
        is_sure = own["confidence"] >= _SURE
        print(
            f"{name}: 95% interval {low:.1f} to {high:.1f}; {is_sure.mean():.1%} sure, of which "
            f"{own['shown'][is_sure].mean():.1%} right; "
            f"mean confidence {own['confidence'].mean():.1%}"
        )


def vqa_credit(question: Question, answer: str) -> float:
    """VQA's accuracy of one answer."""
    scored = vqa_accuracy.as_scored(answer, question.answers)
    return vqa_accuracy.credits(question.answers).get(scored, 0.0)


def everyday_credit(question: Question, answer: str) -> float:
    """1 for any of the right answers."""
    return float(answer in (question.answer, *question.answers))


def kind_of_answer(question: Question) -> str:
    """VQA's three types, for any question."""
    answer = str(question.answer)
    return "yes or no" if answer in ("yes", "no") else "count" if answer.isdigit() else "other"


def main() -> None:
    """Scores each set in turn."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--vqa", type=Path, help="A folder with images/ and VQA's two files.")
    parser.add_argument("--everyday", type=Path)
    parser.add_argument("--data_dir", help="Where what is detected in the photos is kept.")
    parser.add_argument("--machines", nargs="+", default=["tree", "published"])
    flags, detector = parser.parse_args(), SceneDetector.load()

    def paired(images: Path, questions: Sequence[Question]) -> list[tuple[Scene, Question]]:
        files = photos.asked_about(images, questions)
        return list(Pairs(photos.scenes_of(files, detector, flags.data_dir), questions))

    parts = photos.for_pretraining(flags.folder, detector, flags.data_dir)
    development, others = (list(map(everyday.added_to, part)) for part in parts)
    baseline = Baseline(development + others)
    answerers = {name: of_machine(nsm.pretrained(name)) for name in flags.machines}
    answerers["no machine"] = lambda scene, texts: {"guess": baseline.answers(scene.regions, texts)}
    answerers["no photo"] = without_the_photo([q for photo in development for q in photo.questions])

    images = (flags.folder / photos.TESTDEV).with_name("images")
    casual = {"Everyday": everyday.read(_EVERYDAY)}
    if flags.everyday is not None:
        casual[flags.everyday.name] = list(read_questions(flags.everyday))
    for title, asked in casual.items():
        pairs = paired(images, asked)
        report(title, answered(answerers, pairs, everyday_credit, kind_of_answer, "answer"))
    if flags.vqa is not None:
        [file] = flags.vqa.glob("*questions.json")
        [annotations] = flags.vqa.glob("*annotations.json")
        questions = list(vqa.annotated(read_questions(file), annotations))
        pairs = paired(flags.vqa / "images", questions)
        report("VQA", answered(answerers, pairs, vqa_credit, lambda q: str(q.structural_type)))
    held_out = list(photos.by_photo(flags.folder / photos.TESTDEV).values())[
        photos.DEVELOPMENT_PHOTOS :
    ]
    pairs = paired(images, [question for own in held_out for question in own])
    rows = answered(
        answerers,
        pairs,
        lambda q, x: float(x == q.answer),
        lambda q: q.structural_type or "not given",
    )
    report("GQA, held out", rows)


if __name__ == "__main__":
    main()
