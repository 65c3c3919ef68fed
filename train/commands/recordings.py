"""The flags by which `ask` and `evaluate nsm` take a table or a video, and the scenes of these."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from absl import flags as absl_flags

from alignnet_io.files import paths
from alignnet_io.files.text import printable

from . import columns, common

if TYPE_CHECKING:
    from alignnet_io.detections import Tracks
    from alignnet_io.scenes import Scene
    from nsm_keras import Sightings, StateMachine, TreeStateMachine

    from ..track.inputs import Inputs

TABLE_FLAGS = (*columns.ROLES, "first_frame", *common.READING_FLAGS, "classes")
_IDS_SHOWN = 5


def define_flags(flags: absl_flags.FlagValues) -> None:
    """Adds --observations, and the `TABLE_FLAGS`."""
    text = "A table of detections, as `alignnet track` reads or writes it."
    absl_flags.DEFINE_string("observations", None, text, flag_values=flags)
    text = "The names of a table's classes where they are numbers, as 0:person,2:car."
    absl_flags.DEFINE_list("classes", None, text, flag_values=flags)
    columns.define_flags(flags)


def scenes(flags: absl_flags.FlagValues) -> dict[str, "Scene"]:
    """Those of all the recordings of --observations, by their names."""
    given = _table(flags, None)
    with _located(flags.observations):
        return {name: seen.scene() for name, seen in _sightings(flags, given).items()}


def scenes_for(
    flags: absl_flags.FlagValues, questions: Sequence[str], model: Callable[[], "StateMachine"]
) -> tuple[list["Scene"], dict[str, Any]]:
    """Each question's scene of --observations, of --video or of both; and the video, to draw on.

    Only the questions that need them get the guesses of the photo models.
    """
    if flags.video is None:
        given = _table(flags, None)
        with _located(flags.observations):
            return [_chosen(_sightings(flags, given), flags.scene_id).scene()] * len(questions), {}
    from alignnet_io.media.frames import Video
    from alignnet_vision.video.detection import NothingFoundError

    from ..track import inputs

    # A bad file fails before any model loads.
    video = Video(paths.local(flags.video), fps=flags.fps)
    if flags.observations is not None and (flags.find or flags.every):
        raise ValueError("--observations has the detections already. Drop --find and --every.")
    table = None if flags.observations is None else _table(flags, flags.video)

    import nsm_keras as nsm

    reader = _reader(model())
    interests = nsm.Interests.of(reader, questions)
    finding = {"find": flags.find or interests.find, "every": flags.every, "weights": flags.weights}
    try:
        given = table or inputs.read(
            [video.path], reading={}, finding=finding, video=None, fps=flags.fps, check=id
        )
    except NothingFoundError:
        return [_empty(len(video))] * len(questions), {"video": video}
    with _located(flags.observations or flags.video):
        tracks = _tracks(flags, given)
        looks = [nsm.Interests.of(reader, [question]).need_a_look for question in questions]
        by_look = {
            look: nsm.scene_from_tracks(
                tracks, video, interests=interests if look else None, weights=flags.weights
            )
            for look in set(looks)
        }
    return [by_look[look] for look in looks], {"video": video}


def _empty(frames: int) -> "Scene":
    """That of a video in which nothing was found."""
    import numpy as np

    from alignnet_io.scenes import History, Scene

    ends = np.unique([0, frames - 1])
    none = np.zeros([0, len(ends), 4])
    return Scene(history=History(ends, none, none[..., :2], none[..., 0]))


def _reader(model: "StateMachine") -> "TreeStateMachine":
    import nsm_keras as nsm

    reader = model if isinstance(model, nsm.TreeStateMachine) else nsm.pretrained()
    assert isinstance(reader, nsm.TreeStateMachine)
    return reader


def _tracks(flags: absl_flags.FlagValues, given: "Inputs") -> "Tracks":
    from ..track import observations

    roles = common.given(flags, *columns.ROLES)
    return observations.track(given, roles, _classes(flags.classes or ()))


def _classes(pairs: Sequence[str]) -> dict[int, str]:
    names = {}
    for number, _, name in (pair.partition(":") for pair in pairs):
        if not (number.strip().isdecimal() and name.strip()):
            raise ValueError(f"--classes={','.join(pairs)} must be like 0:person,2:car.")
        names[int(number)] = name
    return names


def _table(flags: absl_flags.FlagValues, video: str | None) -> "Inputs":
    from alignnet_io.detections.columns import declared

    from ..track import inputs

    sources, reading = [paths.local(flags.observations)], common.given(flags, *common.READING_FLAGS)
    given = inputs.read(sources, reading=reading, finding={}, video=video, fps=flags.fps, check=id)
    declared.declare(given.file.table, **common.given(flags, "first_frame"))
    print(given.file.describe(is_tracked_anew=False), end="", file=sys.stderr)
    return given


def _sightings(flags: absl_flags.FlagValues, given: "Inputs") -> dict[str, "Sightings"]:
    from nsm_keras import Sightings

    from ..room_qa.observations import remembered

    if flags.model and not flags.by and (seen := remembered(given.file.table, flags.model)):
        return {"": seen}
    return Sightings.of_each(_tracks(flags, given))


def _chosen(recordings: dict[str, "Sightings"], name: str | None) -> "Sightings":
    if name is None and len(recordings) == 1:
        return next(iter(recordings.values()))
    if name not in recordings:
        names = ", ".join(map(printable, list(recordings)[:_IDS_SHOWN]))
        raise ValueError(
            f"It holds {len(recordings):,} recordings. Name one with --scene_id, such as {names}."
        )
    return recordings[name]


@contextlib.contextmanager
def _located(path: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
