"""TFDS's own tools work on every builder."""

import json
from pathlib import Path

import pytest
import tensorflow_datasets as tfds
from tensorflow_datasets.scripts.cli import build, cli_utils

import tfds_builders
from tests import vqa_files
from tfds_builders.offline import OfflineBuilder

from .from_files import clevr_graphs_test as clevr

FOLDER = Path(tfds_builders.__file__).parent
BUILDERS = [
    value
    for value in vars(tfds_builders).values()
    if isinstance(value, type) and issubclass(value, OfflineBuilder)
]
each_builder = pytest.mark.parametrize("builder", BUILDERS, ids=lambda builder: builder.name)


@pytest.fixture
def manual_dir(tmp_path):
    """One question in CLEVR's format, one in GQA's and one in VQA's."""
    folder = tmp_path / "files"
    folder.mkdir()
    clevr.write(folder / "clevr_graphs", [clevr.question("3", "scene", "count 0")])
    cat = {"name": "cat", "x": 0, "y": 0, "w": 1, "h": 1, "attributes": [], "relations": []}
    gqa = {
        "val_sceneGraphs.json": {"7": {"width": 2, "height": 2, "objects": {"1": cat}}},
        "val_questions.json": {"0": {"imageId": "7", "question": "Any cat?", "answer": "yes"}},
    }
    (folder / "gqa").mkdir()
    for name, content in gqa.items():
        (folder / "gqa" / name).write_text(json.dumps(content))
    vqa_files.write(folder / "vqa")
    return folder


def test_every_dataset_folder_has_its_builder_here():
    folders = {path.parent.name for path in FOLDER.glob("*/*builder.py")}
    assert folders == {builder.name for builder in BUILDERS}


@each_builder
def test_info_gives_credit_and_names_no_page_that_does_not_exist(builder, tmp_path):
    info = builder(data_dir=tmp_path).info
    assert info.citation.startswith("@")
    assert info.citation.count("{") == info.citation.count("}")
    assert info.redistribution_info.license
    if builder.name in ("gqa", "clevr_graphs"):
        assert info.homepage.startswith("https://cs.stanford.edu/people/")
    elif builder.name == "vqa":
        assert info.homepage == "https://visualqa.org/"
    else:
        assert builder.name in (FOLDER.parent / info.homepage.split()[0]).read_text()


@each_builder
def test_a_builders_folder_builds_and_shows_as_a_dataframe(builder, manual_dir, tmp_path):
    build.Args(
        positional_datasets=[str(FOLDER / builder.name)],
        debug=cli_utils.DebugOptions(max_examples_per_split=1),
        paths=cli_utils.PathOptions(
            data_dir=tmp_path / "data", manual_dir=manual_dir, add_name_to_manual_dir=True
        ),
    ).execute()
    folders = [path.parent for path in tmp_path.glob(f"data/{builder.name}/**/dataset_info.json")]
    assert len(folders) == max(len(builder.BUILDER_CONFIGS), 1)

    stored = tfds.builder_from_directory(folders[0])
    assert stored.info.homepage == builder.HOMEPAGE
    assert (folders[0] / "LICENSE").read_text() == builder.LICENSE
    table = tfds.as_dataframe(stored.as_dataset("validation"), stored.info)
    assert len(table) == 1
    assert {column.partition("/")[0] for column in table} == set(stored.info.features.keys())
    assert all(name in table._repr_html_() for name in stored.info.features)
