"""The `alignnet` command: finds the subcommand, parses its flags and reports mistakes."""

import gc
import importlib
import logging
import os
import sys
import textwrap
import warnings
from collections.abc import Sequence
from types import ModuleType

from absl import flags as absl_flags

from alignnet_io.files import outputs
from alignnet_io.files.text import printable

# Each subcommand is a module of `commands` with a docstring (its help), `define(flags)` and
# `run(flags)`. One that takes positional arguments names them in `ARGUMENTS`, and its `run`
# receives them as a second parameter.
COMMANDS = {
    "ask": "ask",
    "detect": "detect",
    "track": "track",
    "examples": "examples",
    "train aligner": "aligner",
    "train episodic_qa": "episodic_qa",
    "train nsm": "nsm",
    "evaluate nsm": "evaluate",
    "pretrain nsm": "pretrain",
    "pretrain photos": "calibrate",
    "reproduce": "reproduce",
}

_FIRST_STEPS = """To try it:
  alignnet examples
  alignnet ask --image=examples/coffee.jpg "What is the utensil beside the cup made of?"
  alignnet ask --scene=examples/room.json "What color is the cat on the chair near the table?"
  alignnet track examples/beetles.mp4 --find=moving --render=tracked.mp4
  alignnet track examples/detections.csv --truth=true_id
  alignnet train aligner"""
_HELP_FLAGS = {"--help", "-h", "-help", "--helpshort", "--helpfull"}
_DEBUG = "ALIGNNET_DEBUG"
# At Python's own threshold, the collector walks all of TensorFlow several times during start-up.
_NEW_OBJECTS_PER_COLLECTION = 100_000


class _UsageError(Exception):
    """The command line itself is wrong."""


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one subcommand and returns the exit status: 2 for bad usage, 1 for bad input."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        with warnings.catch_warnings(), outputs.reservations():
            if not os.environ.get(_DEBUG):
                warnings.showwarning = lambda message, *_: _say(f"warning: {message}")
            _dispatch(words)
    except _UsageError as error:
        _say(str(error))
        return 2
    except (ValueError, OSError) as error:
        if os.environ.get(_DEBUG):
            raise
        _say(str(error))
        return 1
    except KeyboardInterrupt:
        if words[:1] in (["train"], ["reproduce"]):
            _say("interrupted. The same command goes on from the last checkpoint, if it saved one.")
        elif words[:1] == ["detect"]:
            _say("interrupted. The same command goes on from the photos or frames that are done.")
        else:
            _say(
                "interrupted. No file is half written. The same command starts from the beginning."
            )
        return 130
    return 0


def _say(message: str) -> None:
    """Prints a message, which may quote a user's file, so that a terminal only shows it."""
    print("alignnet:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def _dispatch(words: list[str]) -> None:
    name = next((n for n in COMMANDS if words[: len(n.split())] == n.split()), None)
    if name is None:
        if not words or words == ["help"] or _HELP_FLAGS & set(words):
            print(_overview())
            return
        raise _UsageError(
            f"no command {' '.join(words[:2])!r}. Choose from: {', '.join(COMMANDS)}."
        )

    command, rest = _load(name), words[len(name.split()) :]
    flags = absl_flags.FlagValues()
    command.define(flags)
    if _HELP_FLAGS & set(rest):
        print(_help(name, command, flags))
        return

    try:
        arguments = flags([name, *rest])[1:]
    except absl_flags.Error as error:
        raise _UsageError(f"{str(error).rstrip('.')}. See `alignnet {name} --help`.") from error
    takes_arguments = hasattr(command, "ARGUMENTS")
    if arguments and not takes_arguments:
        raise _UsageError(f"`{name}` takes only flags, as --name=value; got {arguments[0]!r}.")

    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    configure_tensorflow()
    if takes_arguments:
        command.run(flags, arguments)
    else:
        command.run(flags)


def _load(name: str) -> ModuleType:
    return importlib.import_module(f".commands.{COMMANDS[name]}", __package__)


def _overview() -> str:
    lines = [f"  {name:<19}{(_load(name).__doc__ or '').splitlines()[0]}" for name in COMMANDS]
    return "\n".join(
        [
            "usage: alignnet COMMAND [--flag=value ...]\n",
            *lines,
            f"\n{_FIRST_STEPS}",
            "\n`alignnet COMMAND --help` lists a command's flags.",
            f"Set {_DEBUG}=1 to see tracebacks and TensorFlow's own logs.",
        ]
    )


def _help(name: str, command: ModuleType, flags: absl_flags.FlagValues) -> str:
    usage = f"usage: alignnet {name} [--flag=value ...] {getattr(command, 'ARGUMENTS', '')}"
    lines = [usage.rstrip(), "", (command.__doc__ or "").strip(), ""]
    for flag in (flags[key] for key in flags):
        default = "" if flag.default is None else f" (default: {flag.default_as_str})"
        text = textwrap.fill(flag.help + default, 92)
        lines += [f"  --{flag.name}", textwrap.indent(text, " " * 6)]
    return "\n".join(lines)


def configure_tensorflow() -> None:
    """Sets what TensorFlow reads as it is imported, and keeps its start-up notes quiet."""
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    # oneDNN announces itself whatever the log level, and does not speed up networks this small.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    if not os.environ.get(_DEBUG):
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        for logger in ("tensorflow", "absl"):
            logging.getLogger(logger).addFilter(lambda record: record.levelno >= logging.ERROR)
