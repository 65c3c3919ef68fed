"""Score a Neural State Machine on the files of GQA, VQA, VQA-CP or CLEVR, or on your own.

It prints accuracy by question type and the benchmark's official metrics. With --images, the model
sees only the pixels and each question's text. With --observations, it tracks a table's rows, and
answers about each recording over time.
"""

from pathlib import Path

from absl import flags as absl_flags

from alignnet_io.files import outputs, paths

from . import common, machines, recordings

_INPUTS = ("scenes", "observations", "questions", "annotations", "choices")
_OUTPUTS = ("output", "predictions")


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    machines.define_model_flags(flags)
    for name, text in (
        ("scenes", "The scene graphs: a JSON file, gzipped or not, or archive.zip/entry.json."),
        ("images", "In place of --scenes: the folder of the photos, named by their ids."),
        ("questions", "The questions, likewise; or your own, as CSV, JSON or JSON lines."),
        ("annotations", "VQA's answers. Default: the file of that name beside --questions."),
        ("choices", "GQA's choices file, for validity and plausibility."),
        ("output", "Writes the metrics to this JSON file."),
        ("predictions", "Writes the answers to this JSON file, in GQA's or VQA's official form."),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    recordings.define_flags(flags)
    common.define_photo_flags(flags)
    common.define_overwrite_flag(flags)
    absl_flags.mark_flag_as_required("questions", flag_values=flags)
    absl_flags.register_multi_flags_validator(
        ["scenes", "images", "observations"],
        lambda given: list(given.values()).count(None) == 2,
        "Give either --scenes or --images, or --observations.",
        flag_values=flags,
    )


def run(flags: absl_flags.FlagValues) -> None:
    """Runs the command."""
    from alignnet_io.scenes import Pairs, read_choices, read_questions, read_scenes
    from alignnet_io.scenes.formats import vqa

    if flags.model is not None and not paths.local(flags.model).exists():
        raise FileNotFoundError(f"--model={flags.model} does not exist.")
    for name in ("names", "weights"):
        if flags[name].value is not None and flags.images is None:
            raise ValueError(f"--{name} is for photos. Give --images, or drop it.")
    for name in recordings.TABLE_FLAGS:
        if flags[name].value is not None and flags.observations is None:
            raise ValueError(f"--{name} is for a table. Give --observations, or drop it.")
    annotations = flags.annotations or vqa.find_annotations(flags.questions)
    reserved = _reserve_outputs(flags, annotations)

    # A bad file fails before TensorFlow loads.
    questions = read_questions(flags.questions, "/".join(flags.by or ()))
    if annotations is not None:
        questions = vqa.annotated(questions, annotations)
    choices = read_choices(flags.choices) if flags.choices else {}
    if flags.observations is not None:
        listed = list(questions)
        pairs = Pairs(recordings.scenes(flags), listed)
    elif flags.images is None:
        pairs = Pairs(read_scenes(flags.scenes), questions)
    else:
        from alignnet_io.media import photos

        found, listed = photos.find_photos(flags.images), list(questions)

        from nsm_keras.photos import folders

        pairs = folders.pair_with_photos(found, listed, flags.names or (), flags.weights)

    from ..nsm import evaluation

    is_vqa = annotations is not None or vqa.split_of(flags.questions) is not None
    evaluation.run(
        flags.model,
        pairs,
        choices,
        machine=flags.machine,
        output=reserved.get("output"),
        predictions=reserved.get("predictions"),
        is_vqa=is_vqa,
        source=next(x for x in ("scenes", "images", "observations") if flags[x].value is not None),
        overwrite=flags.overwrite,
    )


def _reserve_outputs(
    flags: absl_flags.FlagValues, annotations: str | Path | None
) -> dict[str, Path]:
    """The path of each output that is asked for, by its flag. None may be an input, or another."""
    taken = {paths.local(str(flags[n].value)).resolve(): n for n in _INPUTS if flags[n].value}
    inputs = [*common.model_files(flags.model), flags.images, flags.weights, annotations, *taken]
    reserved = {n: paths.local(str(flags[n].value)) for n in _OUTPUTS if flags[n].value is not None}
    for name, path in reserved.items():
        if (other := taken.setdefault(path.resolve(), name)) != name:
            raise ValueError(f"--{name} would overwrite --{other}: {path}. Choose another.")
        outputs.reserve_file(path, overwrite=flags.overwrite, inputs=inputs, flag=f"--{name}")
    return reserved
