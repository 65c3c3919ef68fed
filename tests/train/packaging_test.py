"""Installs the project outside the checkout. Its dependencies are those already present."""

import shutil
import sys
import sysconfig
import venv
import zipfile

import pytest

from tests.train import processes

FILES = ("BUILD", "LICENSE", "README.md", "pyproject.toml")
PACKAGES = (
    "alignnet_io",
    "alignnet_vision",
    "nsm_keras",
    "tf_alignnet",
    "tfds_builders",
    "train",
    "tests",
)
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
WHERE = """
from importlib.util import find_spec
for name in ("alignnet_io", "nsm_keras", "tf_alignnet", "tfds_builders"):
    print(find_spec(name).origin)
"""


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    for name in PACKAGES:
        shutil.copytree(processes.ROOT / name, folder / name)
    for name in FILES:
        shutil.copy(processes.ROOT / name, folder)
    return folder


@pytest.fixture
def user(tmp_path):
    """Runs programs of a new environment, in a folder that holds the user's own train.py."""
    venv.create(tmp_path / "env", symlinks=True)
    site = sysconfig.get_path("purelib", "venv", {"base": tmp_path / "env"})
    with open(f"{site}/dependencies.pth", "w") as file:
        file.write(sysconfig.get_path("purelib"))
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "train.py").write_text("raise SystemExit('the user\\'s own train.py')")

    def run(program, *arguments):
        command = [tmp_path / "env" / "bin" / program, *arguments]
        folders = {"PYTHONPATH": str(tmp_path / "work"), "MPLCONFIGDIR": str(tmp_path / "plots")}
        return processes.run(command, cwd=tmp_path / "work", **folders)

    return run


def test_the_wheel_trains_an_aligner(source, user, data_dir, tmp_path):
    processes.run([sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", tmp_path, source])
    [wheel] = tmp_path.glob("*.whl")
    names = set(zipfile.ZipFile(wheel).namelist())
    files = {
        str(path.relative_to(source))
        for name in PACKAGES
        for path in (source / name).rglob("*")
        if path.is_file() and path.name != "BUILD" and path.suffix != ".pyc"
    }
    assert {name for name in names if ".dist-info/" not in name} == {
        f"alignnet_{name}" if name.startswith("train/") else name
        for name in files
        if not name.startswith("tests/")
    }

    user("python", "-m", "pip", "install", *OFFLINE, wheel)
    shutil.rmtree(source)
    user("python", "-c", "import matplotlib.font_manager")  # Building its cache may print a line.
    result = user(
        "alignnet", "train", "aligner", "--steps=2", "--rounds=1", f"--data_dir={data_dir}"
    )
    assert "likelihood matcher" in result.stdout
    assert (tmp_path / "work/runs/aligner-1/saved_model/1/saved_model.pb").exists()
    progress = ("Strategy", "training", "Testing")
    assert [line for line in result.stderr.split("\n") if not line.startswith(progress)] in (
        [""],
        ["", ""],
    )


@pytest.mark.parametrize("kind", ["git", "editable"])
def test_other_installs_give_the_libraries_and_the_command(kind, source, user, tmp_path):
    if kind == "git":
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
            processes.run([*git, *words], cwd=source)
    target = [f"git+file://{source}"] if kind == "git" else ["-e", source]
    user("python", "-m", "pip", "install", *OFFLINE, *target)

    assert "--placement" in user("alignnet", "train", "aligner", "--help").stdout
    home = tmp_path / ("env" if kind == "git" else "source")
    origins = user("python", "-c", WHERE).stdout.splitlines()
    assert [origin.startswith(str(home)) for origin in origins] == [True] * 4
