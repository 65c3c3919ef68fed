load(":python.bzl", "python_binary")

# The pinned checkers, as in `bazel run //tools:ruff -- check`.
[
    python_binary(
        name = name,
        command = name,
    )
    for name in [
        "mypy",
        "ruff",
    ]
]
