"""Answer a question about a photo or a scene graph, and show the steps to the answer.

With --image there may be several questions, each in quotes of its own.
"""

import sys
from pathlib import Path

from absl import flags as absl_flags

from alignnet_io.files import outputs

from . import common

ARGUMENTS = '"QUESTION"'
_WORTH_TRACING = 7  # Questions about one photo. Fewer are answered sooner op by op.
_SOURCES = ("image", "scene", "observations")


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    for name, text in (
        ("model", "The run folder of `alignnet train nsm`. Default: the shipped model."),
        ("image", "A photo: JPEG, PNG or WebP."),
        ("scene", "A JSON file of scenes: in our form, GQA's, CLEVR's or Visual Genome's."),
        ("scene_id", "Which scene, if the file holds several."),
        ("observations", "In place of --scene: a table of detections, as for `alignnet track`."),
        (
            "picture",
            "Draws the walk over the photo or the graph into this .png, .pdf or .svg file.",
        ),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    common.define_photo_flags(flags)
    common.define_overwrite_flag(flags)
    absl_flags.register_multi_flags_validator(
        _SOURCES,
        lambda given: list(given.values()).count(None) == len(_SOURCES) - 1,
        "Give either --scene or --observations, or --image.",
        flag_values=flags,
    )


def run(flags: absl_flags.FlagValues, arguments: list[str]) -> None:
    """Runs the command."""
    question = " ".join(arguments).strip()
    if not question:
        raise ValueError('There is no question. Add one, such as "What color is the cat?".')
    for name in ("names", "weights"):
        if flags[name].value is not None and flags.image is None:
            raise ValueError(f"--{name} is for photos. Give --image, or drop it.")
    for name in ("model", *_SOURCES):
        if flags[name].value is None:
            continue
        # A scene may be an entry of a zip, so its own path need not exist.
        path = Path(str(flags[name].value)).expanduser()
        if not path.exists() and not any(parent.is_file() for parent in path.parents):
            raise FileNotFoundError(f"--{name}={flags[name].value} does not exist.")
    picture = None if flags.picture is None else Path(flags.picture).expanduser()
    if picture is not None:
        if picture.suffix.lower() not in common.PICTURE_FORMATS:
            formats = ", ".join(common.PICTURE_FORMATS)
            raise ValueError(f"--picture={picture} must end in {formats}.")
        inputs = (flags.model, flags.weights, *(flags[name].value for name in _SOURCES))
        outputs.reserve_file(picture, overwrite=flags.overwrite, inputs=inputs, flag="--picture")

    if flags.image is not None:
        is_quoted = all(len(argument.split()) > 1 for argument in arguments)
        return _ask_photo(flags, arguments if is_quoted else [question], picture)
    if flags.scene is None:
        from ..room_qa import asking as from_memory

        return from_memory.run(
            flags.model, flags.observations, question, picture, overwrite=flags.overwrite
        )

    from alignnet_io.scenes import read_scene

    scene = read_scene(flags.scene, flags.scene_id)  # A bad file fails before TensorFlow loads.

    import nsm_keras as nsm

    model = nsm.pretrained() if flags.model is None else nsm.load(flags.model)
    answer = model.ask(scene, question)
    print(answer)
    if picture is not None:
        from nsm_keras import plots

        plots.save_walk(scene, answer, picture, overwrite=flags.overwrite)
        print(f"Picture: {picture}", file=sys.stderr)


def _ask_photo(flags: absl_flags.FlagValues, questions: list[str], picture: Path | None) -> None:
    from alignnet_io.files import store
    from alignnet_io.files.text import printable
    from alignnet_io.media import photos
    from alignnet_io.scenes import limits

    # Bad input fails before TensorFlow loads, and before any download.
    pixels = photos.read_photo(flags.image)
    for question in questions:
        limits.check_question(question)
    if flags.model is not None:
        store.NSM.find(flags.model)

    import tensorflow as tf

    import nsm_keras as nsm

    scene = nsm.detect(pixels, names=flags.names or (), weights=flags.weights)
    model = nsm.pretrained() if flags.model is None else nsm.load(flags.model)
    answers, was_eager = [], tf.config.functions_run_eagerly()
    tf.config.run_functions_eagerly(len(questions) < _WORTH_TRACING)
    try:
        for question in questions:
            answers.append(model.ask(scene, question))
            if len(questions) > 1:
                print("\n" * (len(answers) > 1) + printable(question))
            print(answers[-1], flush=True)
    finally:
        tf.config.run_functions_eagerly(was_eager)
    if picture is not None:
        from nsm_keras.photos import pictures

        pictures.save_walks(pixels, scene, answers, picture, overwrite=flags.overwrite)
        print(f"Picture: {picture}", file=sys.stderr)
