"""The wrapper's choice of Bazel, with scripts in place of the real programs."""

import shutil

import pytest

from tests.train import processes

VERSION = (processes.ROOT / ".bazelversion").read_text().strip()
SHOW = 'printf "%s\\n" "${0##*/}" "$@"'
INSTALLER = f"""
echo run >> "$HOME/installs"
mkdir -p "$5/bin"
printf '#!/bin/sh\\n%s\\n' '{SHOW}' > "$5/bin/bazel-real"
chmod +x "$5/bin/bazel-real"
"""


@pytest.fixture
def bazelw(tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    for tool in ("bash", "cat", "chmod", "dirname", "mkdir", "rm", "touch"):
        (folder / tool).symlink_to(shutil.which(tool))

    def run(**programs):
        for name, script in programs.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
        command = [processes.ROOT / "bazelw", "run", "two words"]
        places = {"PATH": str(folder), "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
        return processes.run(command, check=False, **places)

    return run


def bazel(version):
    return f'[ "$1" = --version ] && echo "bazel {version}" || {SHOW}'


def test_the_right_bazel_on_the_path_is_used(bazelw):
    assert bazelw(bazel=bazel(VERSION)).stdout == "bazel\nrun\ntwo words\n"


def test_bazelisk_is_used(bazelw):
    assert bazelw(bazel=bazel("9.0.0"), bazelisk=SHOW).stdout == "bazelisk\nrun\ntwo words\n"


def test_otherwise_bazel_is_installed_once(bazelw, tmp_path):
    for _ in range(2):
        lines = bazelw(bazel=bazel("9.0.0"), conda=INSTALLER).stdout.splitlines()
        assert (lines[0], lines[2:]) == ("bazel-real", ["run", "two words"])
    assert (tmp_path / "installs").read_text() == "run\n"


def test_without_an_installer_it_says_what_to_get(bazelw):
    result = bazelw()
    assert result.returncode == 1
    assert f"needs Bazel {VERSION}" in result.stderr
