"""A repository that holds a virtual environment with the pinned requirements."""

# The versions for which every pin has a wheel, in order of preference.
_VERSIONS = ["3.11", "3.12", "3.13"]

_PRINT_VERSION = "import sys; print('%d.%d' % sys.version_info[:2])"

_BUILD = """\
exports_files(["python", "pins.txt"])
"""

def _find_python(ctx):
    chosen = ctx.os.environ.get("ALIGNNET_PYTHON")
    for name in [chosen] if chosen else ["python3"] + ["python" + v for v in _VERSIONS]:
        python = name if "/" in name else ctx.which(name)
        if python and ctx.execute([python, "-c", _PRINT_VERSION]).stdout.strip() in _VERSIONS:
            return python
    fail("Found no Python {}. Put one on PATH, or name it in ALIGNNET_PYTHON.".format(
        " or ".join(_VERSIONS),
    ))

def _run(ctx, step, arguments):
    ctx.report_progress(step)
    result = ctx.execute(arguments, timeout = 3600)
    if result.return_code:
        fail("{} failed:\n{}\n{}".format(step, result.stdout[-2000:], result.stderr))

def _venv_impl(ctx):
    # Targets depend on this copy, so that changing a pin runs the tests again.
    pins = ctx.attr.gpu_requirements if ctx.os.environ.get("ALIGNNET_GPU") else ctx.attr.requirements
    ctx.file("pins.txt", ctx.read(pins), executable = False)
    _run(ctx, "Creating a virtual environment", [_find_python(ctx), "-m", "venv", "env"])
    python = ctx.path("env/bin/python")
    _run(
        ctx,
        "Installing requirements.txt (a few minutes, once)",
        [python, "-m", "pip", "install", "--no-deps", "--no-compile", "--requirement", "pins.txt"],
    )

    # pip would compile on one core. A few packages ship files that do not compile, which is no harm.
    ctx.execute([python, "-m", "compileall", "-qq", "-j0", "env/lib"], timeout = 3600)

    # A script, because a link to the interpreter would not find its environment.
    ctx.file("python", "#!/bin/sh\nexec '{}' \"$@\"\n".format(python))
    ctx.file("BUILD", _BUILD, executable = False)

venv = repository_rule(
    implementation = _venv_impl,
    attrs = {
        "gpu_requirements": attr.label(allow_single_file = True, mandatory = True),
        "requirements": attr.label(allow_single_file = True, mandatory = True),
    },
    environ = ["ALIGNNET_GPU", "ALIGNNET_PYTHON"],
)
