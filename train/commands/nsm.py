"""Train a Neural State Machine to answer questions about scene graphs, test it and export it.

With no flags this is the published machine, on generated questions in the style of GQA.
With --machine=sets, or with --scenes and --questions, it starts from the shipped model.
"""

from pathlib import Path

from absl import flags as absl_flags

from alignnet_io.files import store

from .. import run_files
from . import common

_FROM_FILES = ("clevr_graphs", "gqa")
_ROOMS = ("room_qa", "room_qa/moving")
_STAGED = ("gqa_style/everyday", "gqa_style/detected")
_GENERATED = ("gqa_style", "gqa_style/content", "gqa_style/structure", *_STAGED)
_DATASETS = (*_GENERATED, *_ROOMS, *_FROM_FILES)
_PATHS = ("source_dir", "ontology", "word_vectors")
_SCRATCH, _PRETRAINED = "scratch", "pretrained"
# These shape a new model, so that giving one means training from scratch.
_SHAPING = ("preset", "decoder", "reasoning_steps", "word_vectors", "tagger")


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    common.define_training_flags(flags)
    common.define_preset_flag(flags)
    absl_flags.DEFINE_enum("dataset", "gqa_style", _DATASETS, "The questions.", flag_values=flags)
    absl_flags.DEFINE_enum(
        "machine",
        "published",
        ["published", "sets", "question_only"],
        "The paper's transition; one that can also count, intersect and compare; or a baseline "
        "that ignores the scene.",
        flag_values=flags,
    )
    absl_flags.DEFINE_enum(
        "decoder",
        None,
        ["phrases", "published"],
        "What turns a question into instructions. Default: the preset's.",
        flag_values=flags,
    )
    for name, default, text in (
        ("program_supervision", False, "Let `sets` learn from the training programs too."),
        ("baseline", True, "Also train a small question-only model, and score it alongside."),
        ("tagger", True, "Translate words into concepts; --notagger reads them as they are."),
    ):
        absl_flags.DEFINE_bool(name, default, text, flag_values=flags)
    for name, text in (
        ("source_dir", "The folder of CLEVR's or GQA's files. For gqa_style, of GQA's ontology."),
        ("ontology", "A table of attributes and their types, or a folder like GQA's ontology."),
        ("word_vectors", "A GloVe text file to start from. The model takes its width."),
        ("scenes", "In place of --dataset: a file of your own scenes, in any form of `ask`."),
        ("questions", "Your questions on --scenes, with answers: CSV, JSON or JSON lines."),
        (
            "start_from",
            '"pretrained", the shipped model; the folder of a run that started from it; or '
            '"scratch". Default: pretrained for --machine=sets, unless a flag shapes a new model.',
        ),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    for name, least, text in (
        ("reasoning_steps", 1, "The machine's transitions. Default: the preset's."),
        ("train_size", 20, "The training questions that gqa_style generates. Default: 70,000."),
    ):
        absl_flags.DEFINE_integer(name, None, text, lower_bound=least, flag_values=flags)
    absl_flags.DEFINE_integer(
        "batch_size", 64, "Questions a step, over all devices.", lower_bound=1, flag_values=flags
    )
    absl_flags.DEFINE_float(
        "learning_rate", None, "Adam's peak. Default: the preset's.", 1e-9, 1, flag_values=flags
    )


def run(flags: absl_flags.FlagValues) -> None:
    """Runs the command."""
    _resolve_start(flags)
    _check(flags)
    with common.open_run("nsm", flags) as folder:
        from ..nsm import program, training

        setting = training.Setting(**common.settings(flags))
        program.run(setting, folder, data_dir=flags.data_dir, strategy=flags.strategy)


def _resolve_start(flags: absl_flags.FlagValues) -> None:
    """Fills in --start_from, and --machine where the other flags call for `sets`."""
    goes_on = flags.start_from not in (None, _SCRATCH)
    if (goes_on or flags.scenes is not None) and not flags["machine"].present:
        flags["machine"].value = "published" if flags.decoder == "published" else "sets"
    reasons = [name for name in _SHAPING if flags[name].value != flags[name].default]
    reasons += ["machine"] * (flags.machine != "sets") + ["dataset"] * (flags.dataset in _ROOMS)
    if goes_on and reasons:
        raise ValueError(
            f"--start_from={flags.start_from} does not go with --{reasons[0]}="
            f"{flags[reasons[0]].value}, which needs --start_from=scratch. Drop one of them."
        )
    if flags.start_from is None:
        stored = flags.output_dir and run_files.read_config(Path(flags.output_dir).expanduser())
        resumes_old = stored and "start_from" not in stored["settings"] and not flags.overwrite
        flags["start_from"].value = _SCRATCH if reasons or resumes_old else _PRETRAINED
    elif goes_on and flags.start_from != _PRETRAINED:
        store.NSM.find(flags.start_from)


def _check(flags: absl_flags.FlagValues) -> None:
    if (flags.scenes is None) != (flags.questions is None):
        raise ValueError("--scenes and --questions go together. Give both.")
    for name in ("dataset", "source_dir", "train_size"):
        if flags.scenes is not None and flags[name].present:
            raise ValueError(f"--{name} is for the built-in datasets. With --scenes, drop it.")
    if flags.dataset in _STAGED and flags.source_dir is not None:
        raise ValueError(f"{flags.dataset} has its own ontology. Drop --source_dir.")
    if flags.program_supervision and flags.machine != "sets":
        raise ValueError("--program_supervision needs --machine=sets.")
    if flags.machine == "sets" and flags.decoder == "published":
        raise ValueError("--machine=sets needs --decoder=phrases.")
    if flags.dataset in _FROM_FILES and flags.source_dir is None:
        raise ValueError(f"--dataset={flags.dataset} needs --source_dir, the folder of its files.")
    if flags.dataset in _FROM_FILES and flags.train_size is not None:
        raise ValueError(
            f"--train_size is for gqa_style; {flags.dataset} takes all its files hold."
        )
    if flags.dataset in _ROOMS and (flags.source_dir, flags.train_size) != (None, None):
        raise ValueError("room_qa takes neither --source_dir nor --train_size.")
    for name in _PATHS:
        if (path := flags[name].value) is not None and not Path(path).expanduser().exists():
            raise FileNotFoundError(f"--{name}={path} does not exist.")
