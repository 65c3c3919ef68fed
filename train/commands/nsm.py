"""Train a Neural State Machine to answer questions about scene graphs, test it and export it.

With no flags this is the published machine, on generated questions in the style of GQA.
With --machine=tree, or on your own --scenes or --images, it starts from shipped weights.
"""

import sys

from absl import flags as absl_flags

from alignnet_io.files import paths

from . import common

_FROM_FILES = ("clevr_graphs", "gqa")
_ROOMS = ("room_qa", "room_qa/moving")
_STAGED = ("gqa_style/everyday", "gqa_style/detected")
_GENERATED = ("gqa_style", "gqa_style/content", "gqa_style/structure", *_STAGED)
_DATASETS = (*_GENERATED, *_ROOMS, *_FROM_FILES)
_PATHS = ("source_dir", "ontology", "word_vectors", "images")
_SCRATCH, _PRETRAINED = "scratch", "pretrained"
# These shape a new model, so that only a machine which starts from scratch takes them.
_SHAPING = ("preset", "decoder", "reasoning_steps", "word_vectors", "tagger", "readout", "enrich")
_SETS_OR_TREE = (
    "--machine=sets is always a SetMachine, trained from scratch. To start from the shipped model, "
    "give --machine=tree."
)


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    common.define_training_flags(flags)
    common.define_preset_flag(flags)
    absl_flags.DEFINE_enum("dataset", "gqa_style", _DATASETS, "The questions.", flag_values=flags)
    absl_flags.DEFINE_enum(
        "machine",
        "published",
        ["published", "sets", "tree", "question_only"],
        "The paper's transition; one that can also count, intersect and compare; the learned "
        "parser with its written executor; or a baseline that ignores the scene.",
        flag_values=flags,
    )
    absl_flags.DEFINE_enum(
        "decoder",
        None,
        ["phrases", "published"],
        "What turns a question into instructions. Default: the preset's.",
        flag_values=flags,
    )
    absl_flags.DEFINE_enum(
        "readout",
        None,
        ["fits", "published"],
        "Whether the published machine's classifier is told how well each step fitted, or reads "
        "q and m alone. Default: the preset's.",
        flag_values=flags,
    )
    common.define_photo_flags(flags)
    for name, default, text in (
        ("enrich", None, "Add positions and edges from boxes to the published machine's graphs."),
        ("program_supervision", False, "Let `sets` or `tree` learn from the programs too."),
        ("baseline", True, "Also train a small question-only model, and score it alongside."),
        ("tagger", True, "Translate words into concepts; --notagger reads them as they are."),
    ):
        absl_flags.DEFINE_bool(name, default, text, flag_values=flags)
    for name, text in (
        ("source_dir", "The folder of CLEVR's or GQA's files. For gqa_style, of GQA's ontology."),
        ("ontology", "A table of attributes and their types, or a folder like GQA's ontology."),
        ("word_vectors", "A GloVe text file to start from. The model takes its width."),
        ("scenes", "In place of --dataset: a file of your own scenes, in any form of `ask`."),
        ("images", "In place of --scenes: a folder of your photos, which are detected once."),
        ("questions", "Your questions on those, with answers: CSV, JSON or JSON lines."),
        (
            "start_from",
            '"pretrained", the shipped weights; the folder of a run that started from them; or '
            '"scratch". Default: pretrained for --machine=tree, and for --machine=published on '
            "your own files; otherwise scratch.",
        ),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    for name, least, text in (
        ("reasoning_steps", 1, "The machine's transitions. Default: the preset's."),
        ("train_size", 20, "The training questions of a generated dataset. Default: its own."),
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
    _choose_machine(flags)
    _choose_start(flags)
    _check(flags)
    with common.open_run("nsm", flags) as folder:
        from ..nsm import program, training

        setting = training.Setting(**common.settings(flags))
        program.run(setting, folder, data_dir=flags.data_dir, strategy=flags.strategy)


def _shaping(flags: absl_flags.FlagValues) -> list[str]:
    """The flags given that shape a new model."""
    return [f"--{x}={flags[x].value}" for x in _SHAPING if flags[x].value != flags[x].default]


def _needs_published(flags: absl_flags.FlagValues) -> bool:
    return flags.decoder == "published" or flags.readout is not None or flags.enrich is not None


def _choose_machine(flags: absl_flags.FlagValues) -> None:
    """Without --machine, a model to start from means `tree`, and so do a user's own files."""
    if flags["machine"].present:
        return
    if flags.start_from not in (None, _SCRATCH):
        flags["machine"].value = "tree"
    elif flags.questions is not None and not _needs_published(flags):
        flags["machine"].value = "sets" if flags.start_from or _shaping(flags) else "tree"


def _choose_start(flags: absl_flags.FlagValues) -> None:
    """Fills in --start_from. Only `tree` and `published` can go on from a model."""
    is_tree, is_published = flags.machine == "tree", flags.machine == "published"
    if flags.start_from is None:
        is_tuned = is_tree or (is_published and flags.questions and not _shaping(flags))
        flags["start_from"].value = _PRETRAINED if is_tuned else _SCRATCH
        if flags.machine == "sets" and flags.dataset not in _ROOMS and not _shaping(flags):
            print(_SETS_OR_TREE, file=sys.stderr)
    if is_tree and flags.start_from == _SCRATCH:
        raise ValueError(
            "--machine=tree goes on from a trained model, which `alignnet pretrain nsm` makes. "
            "For --start_from=scratch, give --machine=sets or --machine=published."
        )
    if flags.start_from == _SCRATCH:
        return
    if flags.machine == "sets":
        raise ValueError(_SETS_OR_TREE)
    if reasons := _shaping(flags) if is_tree or is_published else [f"--machine={flags.machine}"]:
        raise ValueError(
            f"--start_from={flags.start_from} does not go with {reasons[0]}, which needs "
            "--start_from=scratch. Drop one of them."
        )
    if flags.start_from != _PRETRAINED:
        from alignnet_io.files import store

        store.NSM.find(flags.start_from)


def _check_own_files(flags: absl_flags.FlagValues) -> None:
    if flags.scenes is not None and flags.images is not None:
        raise ValueError("Give either --scenes or --images.")
    source = "scenes" if flags.images is None else "images"
    if (flags[source].value is None) != (flags.questions is None):
        raise ValueError(f"--{source} and --questions go together. Give both.")
    for name in ("dataset", "source_dir", "train_size"):
        if flags.questions is not None and flags[name].present:
            raise ValueError(f"--{name} is for the built-in datasets. With --{source}, drop it.")
    for name in ("names", "weights"):
        if flags[name].value is not None and flags.images is None:
            raise ValueError(f"--{name} is for photos. Give --images, or drop it.")
    if flags.images is not None and flags.program_supervision:
        raise ValueError("A program does not fit a detector's graph. Drop --program_supervision.")


def _check(flags: absl_flags.FlagValues) -> None:
    _check_own_files(flags)
    if flags.machine != "published" and (flags.readout is not None or flags.enrich is not None):
        raise ValueError("--readout and --enrich are for --machine=published.")
    if flags.dataset in _STAGED and flags.source_dir is not None:
        raise ValueError(f"{flags.dataset} has its own ontology. Drop --source_dir.")
    if flags.program_supervision and flags.machine not in ("sets", "tree"):
        raise ValueError("--program_supervision needs --machine=sets or --machine=tree.")
    if flags.machine == "sets" and flags.decoder == "published":
        raise ValueError("--machine=sets needs --decoder=phrases.")
    if flags.dataset in _FROM_FILES and flags.source_dir is None:
        raise ValueError(f"--dataset={flags.dataset} needs --source_dir, the folder of its files.")
    if flags.dataset in _FROM_FILES and flags.train_size is not None:
        raise ValueError(
            f"--train_size is for generated datasets; {flags.dataset} takes all its files hold."
        )
    if flags.dataset in _ROOMS and flags.source_dir is not None:
        raise ValueError("room_qa is generated. Drop --source_dir.")
    for name in _PATHS:
        if (path := flags[name].value) is not None and not paths.local(path).exists():
            raise FileNotFoundError(f"--{name}={path} does not exist.")
