"""A program or a command line written against a release still works. Additions are allowed.

A pin is changed only together with its upgrade step in CHANGELOG.md.
"""

import pytest

import tf_alignnet as an

from . import interface, outputs
from .releases import FIRST, RELEASES, each


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_every_public_name_takes_the_same_arguments(release):
    assert interface.broken_names(outputs.read(release / "names.json")) == []


@each("flags.json")
def test_a_command_takes_the_same_flags(release, name, expected):
    assert interface.broken_flags(expected, interface.describe_flags(name)) == []


@pytest.mark.parametrize(
    ("save", "problem"),
    [
        (lambda model, folder, extra=1, *, overwrite=False, more=2: 0, None),
        (lambda model, folder=None, overwrite=False: 0, None),
        (lambda model, folder, *, replace=False: 0, "lost the argument overwrite"),
        (lambda model, *, folder, overwrite=False: 0, "moved the argument folder"),
        (lambda model, folder, *, overwrite=True: 0, "changed the default of overwrite"),
        (lambda model, folder, *, overwrite=False, kind: 0, "needs the new argument kind"),
        (None, "cannot be called"),
    ],
)
def test_the_check_of_arguments_allows_only_additions(monkeypatch, save, problem):
    monkeypatch.setattr(an, "save", save)
    problems = interface.broken_names(outputs.read(FIRST / "names.json"))
    assert problems == ([f"tf_alignnet:save {problem}"] if problem else [])


def test_the_check_of_names_finds_a_lost_method(monkeypatch):
    monkeypatch.delattr(an.ObjectMemory, "update")
    assert interface.broken_names(outputs.read(FIRST / "names.json")) == [
        "tf_alignnet:ObjectMemory.update is gone",
    ]


@pytest.mark.parametrize(
    ("name", "change", "problems"),
    [
        ("preset", {"choices": ["small", "paper", "new"]}, []),
        ("preset", {"choices": ["small", "new"]}, ["--preset takes fewer values"]),
        ("steps", {"least": 0}, []),
        ("steps", {"most": 100}, ["--steps takes fewer values"]),
        ("seed", {"default": 1}, ["--seed has another default"]),
    ],
)
def test_the_check_of_flags_allows_only_additions(name, change, problems):
    old = outputs.read(FIRST / "flags.json")["train aligner"]
    assert interface.broken_flags(old, old | {name: old[name] | change, "new": {}}) == problems
    assert interface.broken_flags(old | {"lost": {}}, old) == ["--lost is gone"]
