"""Python rules on the environment of `@venv`. Unlike rules_python, they need no download."""

_LAUNCHER = """\
#!/usr/bin/env bash
set -euo pipefail
root="$(cd "${{TEST_SRCDIR:-$0.runfiles}}/{workspace}" && pwd)"
export PYTHONPATH="$root"
export PYTHONDONTWRITEBYTECODE=1
# Under `bazel run`, relative paths mean what the user typed.
cd "${{BUILD_WORKING_DIRECTORY:-.}}"
# -P keeps that folder, which may hold the user's own train.py, off the import path.
exec "$root/{python}" -P -m {command} "$@"
"""

_LIBRARY_ATTRS = {
    "data": attr.label_list(allow_files = True),
    "deps": attr.label_list(),
    "srcs": attr.label_list(allow_files = [".py"]),
}

_ENVIRONMENT_ATTRS = {
    "_pins": attr.label(default = "@venv//:pins.txt", allow_single_file = True),
    "_python": attr.label(default = "@venv//:python", allow_single_file = True),
}

def _runfiles(ctx, extra = []):
    return ctx.runfiles(ctx.files.srcs + ctx.files.data + extra).merge_all(
        [dep[DefaultInfo].default_runfiles for dep in ctx.attr.deps],
    )

def _launch(ctx, command):
    launcher = ctx.actions.declare_file(ctx.label.name + ".sh")
    script = _LAUNCHER.format(
        workspace = ctx.workspace_name,
        python = ctx.file._python.short_path,
        command = command,
    )
    ctx.actions.write(launcher, script, is_executable = True)
    runfiles = _runfiles(ctx, [ctx.file._python, ctx.file._pins])
    return DefaultInfo(executable = launcher, runfiles = runfiles)

def _library_impl(ctx):
    return DefaultInfo(files = depset(ctx.files.srcs), runfiles = _runfiles(ctx))

def _binary_impl(ctx):
    return _launch(ctx, ctx.attr.command)

def _test_impl(ctx):
    files = ['"$root/{}"'.format(f.short_path) for f in ctx.files.srcs if f.basename.endswith("_test.py")]
    return _launch(ctx, "pytest -p no:cacheprovider -q -m 'not slow' " + " ".join(files))

python_library = rule(
    implementation = _library_impl,
    attrs = _LIBRARY_ATTRS,
    doc = "Python sources, importable from the workspace's root.",
)

python_binary = rule(
    implementation = _binary_impl,
    attrs = _LIBRARY_ATTRS | _ENVIRONMENT_ATTRS | {"command": attr.string(mandatory = True)},
    doc = "Runs `python -m COMMAND`: a module, and any arguments that come before the user's.",
    executable = True,
)

python_test = rule(
    implementation = _test_impl,
    attrs = _LIBRARY_ATTRS | _ENVIRONMENT_ATTRS,
    doc = "Runs pytest on the sources named *_test.py, in one process, but no test marked slow.",
    test = True,
)

def project_library(name, deps = [], users = []):
    """A folder's sources and data, as a library that imports `alignnet_io`.

    Args:
      name: The folder.
      deps: The other libraries that it may import.
      users: The libraries that may import it, beside the commands and the tests.
    """
    python_library(
        name = name,
        srcs = native.glob(["**/*.py"]),
        data = native.glob(["**"], exclude = ["**/*.py", "**/*.pyc", "BUILD"]),
        visibility = [
            "//tests:__pkg__",
            "//train:__pkg__",
        ] + users,
        deps = ["//alignnet_io"] + deps,
    )
