"""The flags by which `ask` and `evaluate nsm` take a table or a video, and the scenes of these."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from absl import flags as absl_flags

from alignnet_io.files import paths
from alignnet_io.files.text import printable

if TYPE_CHECKING:
    from alignnet_io.scenes import Scene
    from nsm_keras import Sightings, StateMachine, TreeStateMachine

    from ..track.inputs import Inputs

ROLES = ("by", "fps", "y_down")
_IDS_SHOWN = 5


def define_flags(flags: absl_flags.FlagValues) -> None:
    """Adds --observations, and `ROLES` as for `alignnet track`."""
    text = "A table of detections, as `alignnet track` reads or writes it."
    absl_flags.DEFINE_string("observations", None, text, flag_values=flags)
    text = "The columns that tell the table's recordings apart."
    absl_flags.DEFINE_list("by", None, text, flag_values=flags)
    text = "The frames in a second, so that times are in seconds."
    absl_flags.DEFINE_float("fps", None, text, flag_values=flags)
    text = "y grows downwards, as in an image; --noy_down if not. Default: by the columns."
    absl_flags.DEFINE_bool("y_down", None, text, flag_values=flags)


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

    from ..track import inputs, observations

    video = Video(
        paths.local(flags.video), fps=flags.fps
    )  # A bad file fails before any model loads.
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
        tracks = observations.track(given, _roles(flags))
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


def _roles(flags: absl_flags.FlagValues) -> dict[str, Any]:
    return {name: flags[name].value for name in ROLES if flags[name].value is not None}


def _table(flags: absl_flags.FlagValues, video: str | None) -> "Inputs":
    from ..track import inputs

    sources = [paths.local(flags.observations)]
    return inputs.read(sources, reading={}, finding={}, video=video, fps=flags.fps, check=id)


def _sightings(flags: absl_flags.FlagValues, given: "Inputs") -> dict[str, "Sightings"]:
    from nsm_keras import Sightings

    from ..room_qa.observations import remembered
    from ..track import observations

    if flags.model and not flags.by and (seen := remembered(given.file.table, flags.model)):
        return {"": seen}
    return Sightings.of_each(observations.track(given, _roles(flags)))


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
