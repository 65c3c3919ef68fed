"""Runs the project as a user does, in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ALIGNNET = [sys.executable, "-P", "-m", "train"]


def environment(**variables):
    """The environment of a user who has set none of TensorFlow's variables."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("TF_USE", "TF_CPP"))}
    return kept | {"PYTHONPATH": str(ROOT)} | variables


def run(command, *, cwd=None, check=True, **variables):
    command = [str(word) for word in command]
    result = subprocess.run(
        command, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=600
    )
    assert not (check and result.returncode), result.stdout + result.stderr
    return result
