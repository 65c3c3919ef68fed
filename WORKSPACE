workspace(name = "tf_alignnet")

load("//tools:venv.bzl", "venv")

venv(
    name = "venv",
    requirements = "//:requirements.txt",
)
