"""Answer a question about a photo, a video, a table or a scene graph, and show the steps.

There may be several questions, each in quotes of its own.
"""

import functools
import itertools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absl import flags as absl_flags

from alignnet_io.files import outputs, paths
from alignnet_io.files.text import printable

from . import common, machines, recordings

if TYPE_CHECKING:
    from alignnet_io.scenes import Scene
    from nsm_keras import Answer, StateMachine

ARGUMENTS = '"QUESTION"'
_SOURCES = ("image", "scene", "observations", "video")
_TOGETHER = (*((name,) for name in _SOURCES), ("observations", "video"))
# The flags that go only with some of those.
_ONLY_WITH = {
    "names": ("image",),
    "weights": ("image", "video"),
    "scene_id": ("scene", "observations"),
    **dict.fromkeys(("find", "every"), ("video",)),
    **dict.fromkeys(recordings.TABLE_FLAGS, ("observations",)),
    **dict.fromkeys(("by", "fps", "y_down"), ("observations", "video")),
}


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    machines.define_model_flags(flags)
    for name, text in (
        ("image", "A photo: JPEG, PNG or WebP."),
        ("scene", "A JSON file of scenes: in our form, GQA's, CLEVR's or Visual Genome's."),
        ("scene_id", "Which scene, if the file holds several; or which recording of a table."),
        (
            "video",
            "A video, in which it tracks what the questions name; or that of --observations.",
        ),
        ("picture", "Draws each step into this .png, .pdf or .svg file."),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    text = "The answers to choose among."
    absl_flags.DEFINE_list("choices", None, text, flag_values=flags)
    text = "What to track in --video, in place of the questions' nouns. 'moving' needs no download."
    absl_flags.DEFINE_list("find", None, text, flag_values=flags)
    text = "Looks at one frame of --video in so many. Default: as for `alignnet track`."
    absl_flags.DEFINE_integer("every", None, text, 1, flag_values=flags)
    recordings.define_flags(flags)
    common.define_photo_flags(flags)
    common.define_overwrite_flag(flags)
    absl_flags.register_multi_flags_validator(
        _SOURCES,
        lambda given: tuple(name for name in _SOURCES if given[name] is not None) in _TOGETHER,
        "Give either --scene or --observations, or --image, or --video.",
        flag_values=flags,
    )


def run(flags: absl_flags.FlagValues, arguments: list[str]) -> None:
    """Runs the command. Bad input fails before TensorFlow loads, and before any download."""
    questions = _questions(arguments)
    _check_inputs(flags)
    picture = None if flags.picture is None else _reserve_picture(flags)

    @functools.cache
    def model() -> "StateMachine":
        from ..nsm.models import read_model

        return read_model(flags.model, flags.machine)

    if flags.observations is None and flags.video is None:
        scene, backdrop = _read_scene(flags)
        scenes = [scene] * len(questions)
    else:
        scenes, backdrop = recordings.scenes_for(flags, questions, model)

    answers: list[Answer] = []
    for _, run_of_one in itertools.groupby(zip(scenes, questions, strict=True), lambda x: id(x[0])):
        (scene, *_), asked = zip(*run_of_one, strict=True)
        for answer in model().ask_each(scene, asked, flags.choices or ()):
            if len(questions) > 1:
                print("\n" * bool(answers) + printable(answer.question))
            print(answer, flush=True)
            answers.append(answer)
    if picture is not None:
        from nsm_keras import plots

        scene = max(scenes, key=lambda each: len(each.objects))  # It has the others' ids too.
        plots.save_walk(scene, answers, picture, overwrite=flags.overwrite, **backdrop)
        print(f"Picture: {printable(str(picture))}", file=sys.stderr)


def _questions(arguments: list[str]) -> list[str]:
    """Each argument that is a sentence; or else all of them, as the words of one question."""
    from alignnet_io.scenes import limits

    is_quoted = all(len(x.split()) > 1 or x.rstrip().endswith(("?", "\uff1f")) for x in arguments)
    questions = [x.strip() for x in (arguments if is_quoted else [" ".join(arguments)])]
    if not questions or not all(questions):
        raise ValueError('There is no question. Add one, such as "What color is the cat?".')
    for question in questions:
        limits.check_question(question)
    return questions


def _check_inputs(flags: absl_flags.FlagValues) -> None:
    for name, sources in _ONLY_WITH.items():
        if flags[name].value is not None and all(flags[x].value is None for x in sources):
            named = " or ".join(f"--{source}" for source in sources)
            raise ValueError(f"--{name} goes with {named}. Give that, or drop it.")
    if flags.choices and flags.machine == "published":
        raise ValueError("--machine=published takes no --choices. Drop one of them.")
    for name in ("model", *_SOURCES):
        if flags[name].value is None:
            continue
        # A scene may be an entry of a zip, so its own path need not exist.
        path = paths.local(str(flags[name].value))
        if not path.exists() and not any(parent.is_file() for parent in path.parents):
            raise FileNotFoundError(f"--{name}={flags[name].value} does not exist.")
    if flags.model is not None:
        from alignnet_io.files import store

        store.NSM.find(flags.model)


def _reserve_picture(flags: absl_flags.FlagValues) -> Path:
    picture = paths.local(flags.picture)
    if picture.suffix.lower() not in common.PICTURE_FORMATS:
        raise ValueError(f"--picture={picture} must end in {', '.join(common.PICTURE_FORMATS)}.")
    inputs = (*common.model_files(flags.model), flags.weights, *(flags[x].value for x in _SOURCES))
    outputs.reserve_file(picture, overwrite=flags.overwrite, inputs=inputs, flag="--picture")
    return picture


def _read_scene(flags: absl_flags.FlagValues) -> tuple["Scene", dict[str, Any]]:
    """The scene, and what it was made of, as `plots.draw_walk` takes that."""
    if flags.scene is not None:
        from alignnet_io.scenes import read_scene

        return read_scene(flags.scene, flags.scene_id), {}
    from alignnet_io.media import photos

    pixels = photos.read_photo(flags.image)

    import nsm_keras as nsm

    return nsm.detect(pixels, names=flags.names or (), weights=flags.weights), {"photo": pixels}
