"""Describes the public names and the flags, and finds what would break a program that uses them."""

import contextlib
import functools
import importlib
import inspect
import io
import json
import re
import types
from collections.abc import Mapping
from unittest import mock

from absl import flags as absl_flags

from train import cli

_PACKAGES = ("alignnet_io", "alignnet_vision", "nsm_keras", "tf_alignnet", "tfds_builders")

_OPERATORS = ("__call__", "__iter__", "__len__", "__or__")
# Of the methods that a class overrides in Keras or TFDS, users call these with our own arguments.
_OVERRIDES = ("call", "compile", "__call__")
_POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
_VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


def resolve(name):
    """The object that "package.module:Name.member" stands for."""
    module, _, path = name.partition(":")
    return functools.reduce(getattr, path.split("."), importlib.import_module(module))


def exported_names(package):
    """Every name in a package's `__all__`."""
    return [f"{package}:{name}" for name in importlib.import_module(package).__all__]


def describe_names(names):
    """The arguments or entries of each name, and of each public member of a class."""
    described = {}
    for name in names:
        value = resolve(name)
        described[name] = _describe(value)
        for member in _members(value) if inspect.isclass(value) else ():
            described[f"{name}.{member}"] = _describe(getattr(value, member))
    return described


def shown(described, root):
    """Of `describe_names`, the names and arguments that the user docs in `root` show as code."""
    pages = [root / "README.md", *root.glob("docs/*.md")]
    text = "".join(page.read_text() for page in pages if page.name != "architecture.md")
    code = " ".join(re.findall(r"```.*?```|`.*?`", text, re.DOTALL))
    words, members = set(re.findall(r"\w+", code)), set(re.findall(r"[.`](\w+)", code))
    kept = {}
    for name, form in described.items():
        path = name.partition(":")[2].split(".")
        if path[0] not in words or not members.issuperset(path[1:]):
            continue
        if "arguments" not in form:
            kept[name] = form
        elif f"{path[-1]}(" in code:
            kept[name] = {"arguments": _shown_arguments(form["arguments"], words)}
        else:
            kept[name] = {}
    return kept


def _shown_arguments(arguments, words):
    return {
        name: form
        for name, form in arguments.items()
        if name in words or form["kind"] in _POSITIONAL or "default" not in form
    }


def broken_names(released):
    """One sentence for each way in which today's code falls short of `describe_names`."""
    problems = []
    for name, old in released.items():
        try:
            new = _describe(resolve(name))
        except (ImportError, AttributeError):
            problems.append(f"{name} is gone")
            continue
        lost = [entry for entry in old.get("entries", ()) if entry not in new.get("entries", ())]
        problems += [f"{name} lost the entry {entry}" for entry in lost]
        if "arguments" in old and "arguments" not in new:
            problems.append(f"{name} cannot be called")
        elif "arguments" in old:
            problems += [f"{name} {p}" for p in _broken_call(old["arguments"], new["arguments"])]
    return problems


def describe_flags(command):
    """The flags that `alignnet COMMAND --help` defines."""
    defined, add = {}, absl_flags.FlagValues.__setitem__

    def record(values, name, flag):
        if values is not absl_flags.FLAGS:
            defined[name] = flag
        add(values, name, flag)

    with (
        mock.patch.object(absl_flags.FlagValues, "__setitem__", record),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        assert cli.main([*command.split(), "--help"]) == 0
    return {
        name: {
            "type": flag.flag_type().replace(" enum", ""),
            "default": flag.default,
            "choices": getattr(flag.parser, "enum_values", None),
            "least": getattr(flag.parser, "lower_bound", None),
            "most": getattr(flag.parser, "upper_bound", None),
        }
        for name, flag in defined.items()
    }


def broken_flags(released, current):
    """One sentence for each way in which `current` refuses or changes a released command line."""
    problems = []
    for name, old in released.items():
        if (new := current.get(name)) is None:
            problems.append(f"--{name} is gone")
            continue
        changed = [key for key in ("type", "default") if new[key] != old[key]]
        problems += [f"--{name} has another {key}" for key in changed]
        wider = {
            "choices": lambda new, old: set(new) >= set(old),
            "least": lambda new, old: new <= old,
            "most": lambda new, old: new >= old,
        }
        if any(
            new[key] is not None and (old[key] is None or not covers(new[key], old[key]))
            for key, covers in wider.items()
        ):
            problems.append(f"--{name} takes fewer values")
    return problems


def _is_ours(value):
    return value.__module__.partition(".")[0] in _PACKAGES


def _members(cls):
    inherited = {name for base in cls.__mro__ if not _is_ours(base) for name in vars(base)}
    own = {name for base in filter(_is_ours, cls.__mro__) for name in vars(base)}
    return sorted(
        name
        for name in own - (inherited - set(_OVERRIDES))
        if not name.startswith("_") or name in _OPERATORS
    )


def _describe(value):
    if isinstance(value, Mapping | tuple | list):
        return {"entries": [entry for entry in value if isinstance(entry, str)]}
    if inspect.isclass(value):
        return {} if issubclass(value, BaseException) else {"arguments": _constructor(value)}
    is_function = callable(value) and not isinstance(value, types.GenericAlias)
    return {"arguments": _arguments(value)} if is_function else {}


def _constructor(cls):
    """The constructor's arguments, with those that `**kwargs` hands to our own base classes."""
    if cls.__init__ is object.__init__ or issubclass(cls, tuple):
        return _arguments(cls)
    if not _is_ours(cls.__init__):
        return {}
    arguments = {}
    for base in cls.__mro__:
        if _is_ours(base) and "__init__" in vars(base):
            own = _arguments(base.__init__)
            arguments |= {name: form for name, form in own.items() if name not in arguments}
            if not any(form["kind"] == "VAR_KEYWORD" for form in own.values()):
                break
    return arguments


def _arguments(function):
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name == "self":
            continue
        kind = parameter.kind.name
        form = arguments[kind if kind in _VARIADIC else name] = {"kind": kind}
        if parameter.default is not parameter.empty:
            form["default"] = json.loads(json.dumps(parameter.default, default=lambda _: "..."))
    return arguments


def _broken_call(old, new):
    old_order, new_order = ([n for n in a if a[n]["kind"] in _POSITIONAL] for a in (old, new))
    for name, form in old.items():
        if name not in new:
            yield f"lost the argument {name}"
        elif name in old_order and new_order[old_order.index(name) :][:1] != [name]:
            yield f"moved the argument {name}"
        elif "default" in form and new[name].get("default", ...) != form["default"]:
            yield f"changed the default of {name}"
    for name, form in new.items():
        if name not in old and "default" not in form and name not in _VARIADIC:
            yield f"needs the new argument {name}"
