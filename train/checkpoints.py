"""The checkpoints that a training resumes from."""

import re
import sys
from pathlib import Path
from typing import Any

import tensorflow as tf

from alignnet_io.files import outputs

# Where `tf.train.latest_checkpoint` looks. It is only written here, so its damage costs nothing.
_LATEST = "checkpoint"


class Checkpoints:
    """Keeps the last two checkpoints of `parts` in a folder, as `ckpt-STEP.*`.

    `tf.train.CheckpointManager` is not used, as it takes a damaged list for an empty folder, and
    leaves a failed write behind.
    """

    def __init__(self, folder: Path, **parts: Any) -> None:
        self._folder = folder
        self._checkpoint = tf.train.Checkpoint(**parts)
        self._latest_step = 0

    def restore(self) -> None:
        """Restores the newest checkpoint that is whole, if any was saved."""
        steps = sorted(set(self._files().values()), reverse=True)
        for step in steps:
            prefix = self._folder / f"ckpt-{step}"
            try:
                self._checkpoint.read(
                    str(prefix)
                ).expect_partial().assert_existing_objects_matched()
            except (tf.errors.OpError, AssertionError, ValueError, IndexError, RuntimeError):
                print(f"Skipping the damaged checkpoint {prefix}", file=sys.stderr)
            else:
                self._latest_step = step
                return
        if steps or (self._folder / _LATEST).exists():
            raise ValueError(
                f"No checkpoint in {self._folder} can be read. Move that folder away, and the same "
                "command trains from the first step."
            )

    def save(self, step: int) -> None:
        """Writes a checkpoint, and then deletes those before the last one."""
        name = f"ckpt-{step}"
        with outputs.staging(self._folder) as scratch:
            self._checkpoint.write(str(scratch / name))
            (scratch / _LATEST).write_text(f'model_checkpoint_path: "{name}"\n', encoding="utf-8")
            for path in [*sorted(scratch.glob(f"{name}.*")), scratch / _LATEST]:
                path.replace(self._folder / path.name)
        for path, its_step in self._files().items():
            if its_step < self._latest_step:
                path.unlink()
        self._latest_step = step

    def _files(self) -> dict[Path, int]:
        """The step of each file of a checkpoint."""
        return {
            path: int(match[1])
            for path in self._folder.glob("ckpt-*")
            if (match := re.fullmatch(r"ckpt-(\d+)\.(index|data-\d+-of-\d+)", path.name))
        }
