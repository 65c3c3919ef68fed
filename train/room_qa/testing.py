"""Tests a state machine, trained on true rooms, on what the walks of `room_qa` leave of them."""

import dataclasses
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

import nsm_keras as nsm
import tf_alignnet as an
from alignnet_io.detections import Detections
from alignnet_io.files import outputs
from nsm_keras import Sightings, plots
from tf_alignnet.forecasting import training

from ..run_folder import RunFolder
from ..tables import markdown, percent
from .merging import faultless, tuned_merge
from .walks import MEMORY_FOLDER, RoomWalk, read_walks, recording, sightings

JOINED, MERGED, TRUE_ROOM = "memory", "distance merge", "true room"

# Taking every sighting for an object makes some 20,000 relations of a still room.
_BATCH, _UNTRACKED_WALKS = 24, 40
# The walks of this many training questions are read. Some tune, and the others teach.
_TRAINING_QUESTIONS, _TUNING_WALKS = 1800, 150


def run(
    model: nsm.StateMachine,
    builder: tfds.core.DatasetBuilder,
    true_room: Mapping[str, Any],
    folder: RunFolder,
    steps: int | None,
    seed: int,
) -> dict[str, Any]:
    """The metrics of the joined system. It leaves the first test walk and its picture."""
    known, walks = read_walks(builder, "train", _TRAINING_QUESTIONS), read_walks(builder, "test")
    cut = min(_TUNING_WALKS, len(known) // 2)
    tuning, (recordings, true_ids) = _labelled(known[:cut]), _labelled(walks)
    tables, config = [walk.table for walk in walks], builder.variant
    print("Tuning the distance merge on training walks.", file=sys.stderr)
    merge = tuned_merge(config, *tuning)
    merged = list(map(merge.ids, recordings))
    if config == "still":
        print("Tracking the test walks.", file=sys.stderr)
        tracker = an.Tracker()
        tracked = [Sightings.of(tracker.fit(x).track(x)) for x in map(Detections.find, tables)]
    else:
        memory = _teach_memory(_labelled(known[cut:]), tuning, folder, steps, seed)
        tracked = list(map(sightings, tables, memory.ids(recordings)))

    last_views = [seen.where(seen.frames == seen.frames[-1]).untracked() for seen in tracked]
    by_input = {
        JOINED: _score(model, walks, tracked),
        MERGED: _score(model, walks, list(map(sightings, tables, merged))),
        "true ids": _score(model, walks, list(map(sightings, tables, true_ids))),
        TRUE_ROOM: {"questions": true_room["questions"], "all": true_room["accuracy"]}
        | {kind: row["accuracy"] for kind, row in true_room["by_structural_type"].items()},
        "last view only": _score(model, walks, last_views),
    }
    if config == "still":  # Moving walks have twice the sightings, and four times the relations.
        untracked = [seen.untracked() for seen in tracked[:_UNTRACKED_WALKS]]
        by_input["every sighting"] = _score(
            model, walks[:_UNTRACKED_WALKS], untracked, Sightings.graph
        )
    _leave_an_example(model, walks[0], tracked[0], folder)
    objects = sum(len(set(ids)) for ids in true_ids)
    return {
        "accuracy": by_input[JOINED]["all"],
        "by_input": by_input,
        "walks": len(walks),
        "faultless_walks": faultless([seen.ids for seen in tracked], true_ids),
        "merge": dataclasses.asdict(merge) | {"faultless_walks": faultless(merged, true_ids)},
        "out_of_view": 1 - sum(len(view.ids) for view in last_views) / objects,
        "true_room": true_room,
    }


def _teach_memory(
    teaching: training.Labelled,
    tuning: training.Labelled,
    folder: RunFolder,
    steps: int | None,
    seed: int,
) -> an.forecasting.ForecastMemory:
    print("Teaching the memory on training walks.", file=sys.stderr)
    steps = min(steps or training.STEPS, training.STEPS)
    memory = training.teach(teaching, tuning, steps=steps, seed=seed)
    an.save(memory, folder.path / MEMORY_FOLDER, overwrite=True)
    return memory


def _leave_an_example(
    model: nsm.StateMachine, walk: RoomWalk, seen: Sightings, folder: RunFolder
) -> None:
    """Writes a walk's table, and the picture of the answer to its longest question."""
    with outputs.file(folder.path / "walk.csv") as partial:
        walk.table.to_csv(partial, index=False)
    scene = seen.scene()
    answer = model.ask(scene, max((asked[0] for asked in walk.questions), key=len))
    plots.save_walk(scene, answer, folder.path / "memory.png")


def report(metrics: Mapping[str, Any]) -> str:
    """The metrics of `run`, as Markdown."""
    kinds = list(metrics["by_input"][JOINED])[1:]
    rows = [
        [name, f"{score['questions']:,}", *(percent(score[kind], 1) for kind in kinds)]
        for name, score in metrics["by_input"].items()
    ]
    header = ["the machine is given", "questions", *(f"{kind} %" for kind in kinds)]
    return (
        f"{markdown(header, rows)}\n\n"
        f"{metrics['out_of_view']:.0%} of the objects are out of view at the end. Of the "
        f"{metrics['walks']} walks, the memory gets every id right in "
        f"{metrics['faultless_walks']:.1%}, and the distance merge in "
        f"{metrics['merge']['faultless_walks']:.1%}."
    )


def _labelled(walks: list[RoomWalk]) -> training.Labelled:
    return [recording(walk.table) for walk in walks], [walk.true_ids for walk in walks]


def _score(
    model: nsm.StateMachine,
    walks: list[RoomWalk],
    given: list[Sightings],
    scene_of: Callable[[Sightings], nsm.Scene] = Sightings.scene,
) -> dict[str, float]:
    scenes = [
        scene
        for walk, scene in zip(walks, map(scene_of, given), strict=True)
        for _ in walk.questions
    ]
    texts, answers, kinds = np.array([asked for walk in walks for asked in walk.questions]).T
    right = np.array(model.predict_answers(scenes, list(texts), batch_size=_BATCH)) == answers
    by_kind = {str(kind): float(right[kinds == kind].mean()) for kind in np.unique(kinds)}
    return {"questions": len(right), "all": float(right.mean()), **by_kind}
