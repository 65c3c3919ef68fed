"""The stored releases, as pytest's parameters."""

from pathlib import Path

import pytest

from . import outputs

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/names.json"))
FIRST = Path(__file__).parent / "0.1.0"


def each(file):
    """Runs a test with `release`, `name` and `expected` for each entry of each release's `file`."""
    cases = [
        pytest.param(release, name, expected, id=f"{release.name}-{name}")
        for release in RELEASES
        if (release / file).exists()
        for name, expected in outputs.read(release / file).items()
    ]
    assert cases, f"No release holds {file}."
    return pytest.mark.parametrize(("release", "name", "expected"), cases)
