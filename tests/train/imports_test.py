import ast
import collections
import graphlib
import sys

import pytest

from tests.train import processes

# Each package, and the others that it may import.
MAY_IMPORT = {
    "alignnet_io": set(),
    "alignnet_vision": {"alignnet_io"},
    "tf_alignnet": {"alignnet_io"},
    "nsm_keras": {"alignnet_io", "alignnet_vision"},
    "tfds_builders": {"alignnet_io"},
    "train": {"alignnet_io", "alignnet_vision", "nsm_keras", "tf_alignnet", "tfds_builders"},
}


def statements(package):
    """Yields each file's path in parts, and each import statement in it."""
    for path in (processes.ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield path.relative_to(processes.ROOT).with_suffix("").parts, node


def imported_files(file, node):
    """The project's files that a statement in `file` names, each as its path in parts."""
    if isinstance(node, ast.Import):
        names = [tuple(alias.name.split(".")) for alias in node.names]
    else:
        start = file[: -node.level] if node.level else ()
        module = (*start, *(node.module.split(".") if node.module else ()))
        names = [(*module, alias.name) for alias in node.names]
    for name in names:
        choices = [name, (*name, "__init__"), name[:-1], (*name[:-1], "__init__")]
        found = [c for c in choices if c and (processes.ROOT / f"{'/'.join(c)}.py").exists()]
        yield from found[:1]


def imports(package):
    return {(f, other) for f, node in statements(package) for other in imported_files(f, node)}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    imported = {other[0] for _, other in imports(package)}
    assert package in imported
    assert imported - {package} <= MAY_IMPORT[package]


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_no_files_or_folders_import_each_other(package):
    """Within each folder, the files and subfolders can be put in an order of dependence."""
    graph = collections.defaultdict(set)
    for file, other in imports(package):
        if file != other:
            depth = next(i for i, (a, b) in enumerate(zip(file, other, strict=False)) if a != b)
            graph["/".join(file[: depth + 1])].add("/".join(other[: depth + 1]))
    graphlib.TopologicalSorter(graph).prepare()


def test_the_programs_never_import_their_own_name_which_changes_when_installed():
    absolute = [(file, node) for file, node in statements("train") if not getattr(node, "level", 0)]
    imported = {other[0] for file, node in absolute for other in imported_files(file, node)}
    assert "nsm_keras" in imported
    assert "train" not in imported


def test_choosing_keras_3_first_gives_the_cure():
    code = "import tensorflow as tf; tf.keras.layers.Dense; import tf_alignnet"
    result = processes.run([sys.executable, "-c", code], check=False)
    assert "TF_USE_LEGACY_KERAS=1" in result.stderr.splitlines()[-1]
