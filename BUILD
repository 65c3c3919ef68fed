# What the tests need to build the wheel, and to run the examples of the README.
filegroup(
    name = "project_files",
    srcs = [
        ".bazelversion",
        "BUILD",
        "LICENSE",
        "README.md",
        "bazelw",
        "pyproject.toml",
        "requirements.txt",
    ],
    visibility = ["//tests:__pkg__"],
)
