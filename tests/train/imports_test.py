import ast
import sys

import pytest

from tests.train import processes

LIBRARIES = {"alignnet_vision", "nsm_keras", "tf_alignnet", "tfds_builders"}
MAY_IMPORT = {"nsm_keras": ["alignnet_vision"]}


def imported_by(package):
    names = set()
    for path in (processes.ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module)
    return {name.split(".")[0] for name in names}


@pytest.mark.parametrize("library", [*sorted(LIBRARIES), "alignnet_io"])
def test_a_library_imports_no_other_package_of_the_project(library):
    imported = imported_by(library)
    assert "collections" in imported
    assert imported & {*LIBRARIES, "train", "benchmarks"} <= {library, *MAY_IMPORT.get(library, ())}


def test_the_programs_never_import_their_own_name_which_changes_when_installed():
    assert imported_by("train") & {"nsm_keras", "train", "benchmarks"} == {"nsm_keras"}


def test_choosing_keras_3_first_gives_the_cure():
    code = "import tensorflow as tf; tf.keras.layers.Dense; import tf_alignnet"
    result = processes.run([sys.executable, "-c", code], check=False)
    assert "TF_USE_LEGACY_KERAS=1" in result.stderr.splitlines()[-1]
