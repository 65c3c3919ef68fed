load("//tools:python.bzl", "python_test")

_SHARED = [
    "__init__.py",
    "conftest.py",
]

# Few targets, as importing TensorFlow costs each process several seconds.
[
    python_test(
        name = package + "_test",
        size = "enormous",
        srcs = glob([package + "/**/*.py"]) + _SHARED,
        data = glob(
            [package + "/testdata/**"],
            allow_empty = True,
        ) + data,
        deps = [dependency],
    )
    for package, dependency, data in [
        ("conformance", "//train:programs", []),
        (
            "nsm_keras",
            "//nsm_keras",
            ["//:project_files"],
        ),
        (
            "tf_alignnet",
            "//tf_alignnet",
            ["//:project_files"],
        ),
        ("tfds_builders", "//tfds_builders", []),
        (
            "train",
            "//benchmarks",
            ["//:project_files"],
        ),
    ]
]
