# What the tests need to build the wheel, and to run the examples of the README and the docs.
filegroup(
    name = "project_files",
    srcs = [
        ".bazelversion",
        "BUILD",
        "CHANGELOG.md",
        "CONTRIBUTING.md",
        "LICENSE",
        "README.md",
        "bazelw",
        "pyproject.toml",
        "requirements.txt",
    ] + glob(["docs/*.md"]),
    visibility = ["//tests:__pkg__"],
)
