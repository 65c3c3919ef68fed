load("//tools:python.bzl", "python_library", "python_test")

python_library(
    name = "setup",
    srcs = [
        "__init__.py",
        "conftest.py",
    ],
    visibility = ["//tests/released:__pkg__"],
)

# The tests that start other processes. They are slow, so they get a target of their own.
_PROCESSES = [
    "train/distribution_test.py",
    "train/imports_test.py",
    "train/packaging_test.py",
]

# A target's folder, and the one package that its tests may import.
_TARGETS = {
    "alignnet_io": "//alignnet_io",
    "alignnet_vision": "//alignnet_vision",
    "conformance": "//train:programs",
    "nsm_keras": "//nsm_keras",
    "tf_alignnet": "//tf_alignnet",
    "tf_alignnet/tracking": "//tf_alignnet",
    "tfds_builders": "//tfds_builders",
    "train": "//train:programs",
}

# Few targets, as importing TensorFlow costs each process several seconds.
[
    python_test(
        name = folder.split("/")[-1] + "_test",
        size = "large",
        srcs = glob(
            [
                "*.py",
                folder + ("/*.py" if folder == "tf_alignnet" else "/**/*.py"),
                folder.split("/")[0] + "/__init__.py",
            ],
            exclude = _PROCESSES,
        ),
        data = ["//:project_files"] + glob(
            [folder + "/**/*.json"],
            allow_empty = True,
        ),
        deps = [package],
    )
    for folder, package in _TARGETS.items()
]

python_test(
    name = "processes_test",
    size = "large",
    srcs = _PROCESSES + glob(
        [
            "*.py",
            "train/*.py",
        ],
        exclude = ["**/*_test.py"],
    ),
    data = ["//:project_files"],
    deps = ["//train:programs"],
)
