load("//tools:python.bzl", "python_test")

# A target's folder, and the one package that its tests may import.
_TARGETS = {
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
        srcs = glob([
            "*.py",
            folder + "/*.py",
            folder.split("/")[0] + "/__init__.py",
        ]),
        data = ["//:project_files"],
        deps = [package],
    )
    for folder, package in _TARGETS.items()
]
