"""The shipped machine on `video_qa`, with our ids, the true ones, and ByteTrack's if installed.

python -m benchmarks.time.generated [--split=test] [--videos=100]
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd

import nsm_keras as nsm
import tf_alignnet as an
from alignnet_io.detections import Detections, Tracks
from benchmarks import track_peers
from tfds_builders.video_qa.video_qa_dataset_builder import example
from train.track import observations


def read(split: str, videos: int) -> tuple[Detections, np.ndarray, pd.DataFrame]:
    """The rows of the first so many videos, their true ids, and the questions."""
    examples = [example(split, index) for index in range(videos)]
    table, asked = (
        pd.concat(
            [pd.DataFrame(x[part]).assign(video=x["video"]) for x in examples], ignore_index=True
        )
        for part in ("detections", "questions")
    )
    true_ids = np.concatenate([x["true_ids"] for x in examples])
    return Detections.find(table, by="video", box="centre"), true_ids, asked


def ids_by_source(seen: Detections, true_ids: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """ByteTrack also runs on each class and colour apart, so that it has the labels too."""
    yield "true ids", true_ids
    yield "our tracker", observations.tracked(seen, an.Tracker()).ids
    boxes, peers = seen.table[list("xywh")].to_numpy(), track_peers.installed(has_sizes=True)
    for name in ("ByteTrack", "ByteTrack-300"):
        for labels in ([], ["class", "color"]) if name in peers else ():
            ids = np.full(len(seen), -1)
            for rows in seen.table.groupby(["video", *labels]).indices.values():
                own = peers[name][0](seen.frame_numbers[rows], boxes[rows], np.ones(len(rows)))[0]
                ids[rows] = np.where(own >= 0, own + ids.max() + 1, -1)
            yield name + ", by label" * bool(labels), ids


def main() -> None:
    """Prints the accuracy on each type of question."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test")
    parser.add_argument("--videos", type=int, default=100)
    arguments = parser.parse_args()
    seen, true_ids, asked = read(arguments.split, arguments.videos)
    commonest = asked.groupby("type")["answer"].transform(lambda answers: answers.mode()[0])
    model, right = nsm.pretrained(), {"commonest answer": asked["answer"] == commonest}
    for name, ids in ids_by_source(seen, true_ids):
        sightings = nsm.Sightings.of_each(Tracks(seen, ids, np.ones(len(ids))))
        scenes = {video: each.scene() for video, each in sightings.items()}
        answers = model.predict_answers(
            [scenes[x] for x in asked["video"]], list(asked["question"])
        )
        right[name] = asked["answer"] == answers
    scores = 100 * pd.DataFrame(right)
    groups = {"all": scores.mean(), "needs ids": scores[asked["needs_ids"]].mean()}
    table = pd.concat([pd.DataFrame(groups), scores.groupby(asked["type"]).mean().T], axis=1)
    print(f"{len(asked)} questions; {asked['needs_ids'].mean():.0%} need ids")
    print(table.round(1).to_string())


if __name__ == "__main__":
    main()
