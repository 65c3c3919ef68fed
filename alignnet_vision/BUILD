load("//tools:python.bzl", "project_library")

project_library(
    name = "alignnet_vision",
    users = ["//nsm_keras:__pkg__"],
)
