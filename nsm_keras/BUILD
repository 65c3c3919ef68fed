load("//tools:python.bzl", "project_library")

project_library(
    name = "nsm_keras",
    deps = ["//alignnet_vision"],
)
