workspace(name = "tf_alignnet")

load("//tools:venv.bzl", "venv")

venv(
    name = "venv",
    gpu_requirements = "//tools:requirements-gpu.txt",
    requirements = "//:requirements.txt",
)
