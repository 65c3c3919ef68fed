load("//tools:python.bzl", "python_binary", "python_library")

python_library(
    name = "benchmarks",
    srcs = glob(["**/*.py"]),
    deps = ["//train:programs"],
)

[
    python_binary(
        name = name,
        command = "benchmarks." + name,
        deps = [":benchmarks"],
    )
    for name in [
        "hindsight",
        "sequences",
        "english.constructions",
        "english.real_questions",
        "photos.calibrate",
        "photos.score",
        "speed",
        "track",
        "track_proofreading",
        "track_scaling",
        "track_unseen",
        "video.score",
    ]
]
