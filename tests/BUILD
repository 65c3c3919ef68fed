load("//tools:python.bzl", "python_test")

# One target a package: importing TensorFlow costs each process several seconds.
[
    python_test(
        name = package + "_test",
        size = "large",
        srcs = glob([package + "/**/*.py"]) + [
            "__init__.py",
            "conftest.py",
        ],
        data = glob(
            [package + "/testdata/**"],
            allow_empty = True,
        ) + data,
        deps = [dependency],
    )
    for package, dependency, data in [
        (
            "nsm_keras",
            "//nsm_keras",
            [],
        ),
        (
            "tf_alignnet",
            "//tf_alignnet",
            [],
        ),
        (
            "tfds_builders",
            "//tfds_builders",
            [],
        ),
        (
            "train",
            "//train:programs",
            ["//:project_files"],
        ),
    ]
]
