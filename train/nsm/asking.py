"""`alignnet ask`: answers questions about one scene, and draws the walk."""

import sys
import warnings
from pathlib import Path

import nsm_keras as nsm
from nsm_keras import plots
from tfds_builders.scene_qa import json_files, readers

from ..run_folder import atomic_file
from .data import to_scene


def run(
    model: str, scene_file: str, scene_id: str | None, question: str, picture: Path | None
) -> None:
    """Prints the answer and its trace."""
    scene = read_scene(scene_file, scene_id)
    answer = nsm.load(model).ask(scene, question)
    print(answer)
    if picture is not None:
        save_picture(scene, answer, picture)
        print(f"Picture: {picture}", file=sys.stderr)


def read_scene(path: str, scene_id: str | None) -> nsm.Scene:
    """Reads a scene of GQA, of CLEVR, or in the form of `Scene.from_dict`."""
    documents = json_files.documents(path)
    # CLEVR's bare scenes also have a list of objects, but its objects have shapes, not names.
    if len(documents) == 1 and readers.detect_format(documents[0]) is readers.Format.CLEVR_SCENE:
        (record,) = documents[0].items("")
        has_shapes = any(isinstance(item, dict) and "shape" in item for item in record["objects"])
        if "relationships" not in record and not has_shapes:
            if scene_id is not None:
                raise ValueError(f"{path} holds one scene, which has no id. Drop --scene_id.")
            try:
                return nsm.Scene.from_dict(record)
            except ValueError as error:
                raise ValueError(f"{path}: {error}") from error
    return to_scene(readers.read_scene(path, scene_id))


def save_picture(scene: nsm.Scene, answer: nsm.Answer, path: Path) -> None:
    """Draws the walk into a file, whose suffix gives the format."""
    with atomic_file(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        plots.draw_walk(scene, answer).savefig(partial, dpi=110)
