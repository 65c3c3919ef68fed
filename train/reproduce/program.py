"""`alignnet reproduce`: runs experiments and writes their page."""

import os
import platform
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

import tensorflow as tf
from matplotlib.figure import Figure

from alignnet_io.files import outputs

from ..aligner import pictures
from . import page_files, showcases
from .section import Context, Section
from .store import Store
from .sweeps import SWEEPS

EXPERIMENTS: dict[str, Callable[[Context], Section]] = {
    **SWEEPS,
    "fig11": showcases.pairs,
    "fig14": showcases.memory,
    "fig15": showcases.sequence,
    "episodic_qa": showcases.questions,
}

_READING = """\
Unless a section says otherwise, a figure is the accuracy per slot, in percent, on 10,000 test
pairs of `room/spaced` with noise 0.1 on both lists. A figure with ± is the mean and the standard
deviation over three seeds, or over `--seeds`; any other is from one. A claim is called reproduced
only on three. Every method meets the same pairs. MSE and cosine are the paper's baselines. Gated
Hungarian matches by squared distance, with a threshold tuned on validation pairs. The likelihood
matcher does so on the exact likelihood of the noise, which it is told, so it marks about the best
that can be done; as it commits to one matching, a method that decides slot by slot can pass it at
high noise. The paper's figures come from its tables and text, and are compared at the precision
that it gives.

With the `default` preset, the rows "AlignNet" are a graph network that is given the objects alone.
It learns what matches, and new objects are placed by counting. "The Aligner" is that network as
`alignnet train aligner` trains it, on any mix of added, dropped and empty slots. The rows
"faithful" are the paper's own network, which also learns the placement. Either learns from pairs
made with the true noise, just as the Hungarian gate is tuned on such pairs."""


def run(names: Sequence[str], store: Store, seeds: int | None, *, faithful: bool = False) -> Path:
    """Prints each experiment's section as it is finished, and returns the page that has all.

    The page and its pictures are written last, so that a run which was stopped has left none.
    """
    sections: list[Section] = []
    figures: dict[str, Figure] = {}
    for name in names:
        sections.append(EXPERIMENTS[name](Context(name, store, seeds, faithful, figures)))
        print(sections[-1].markdown(), end="\n\n", flush=True)

    # `page_files.reserve` has seen to it that these may be replaced.
    for path, figure in figures.items():
        pictures.save(figure, store.folder / path, overwrite=True)
    page = store.folder / page_files.PAGE
    blocks = [page_files.HEADING, _provenance(store, faithful), _READING, _failures(sections)]
    text = "\n\n".join(filter(None, [*blocks, *(section.markdown() for section in sections)]))
    with outputs.file(page, overwrite=True) as partial:
        partial.write_text(_wrapped(text), encoding="utf-8")
    return page


def _provenance(store: Store, faithful: bool) -> str:
    gpus = len(tf.config.list_physical_devices("GPU"))
    options = (f" --steps={store.steps}" if store.steps else "") + " --faithful" * faithful
    return (
        f"Written by `alignnet reproduce --preset={store.preset}{options}` with TensorFlow "
        f"{tf.__version__}, on {os.cpu_count()} cores ({_processor()}) and {gpus or 'no'} GPU. "
        f"Its {len(store.seconds)} training runs took {sum(store.seconds.values()) / 60:.0f} "
        "minutes of processor time."
    )


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()


def _failures(sections: Sequence[Section]) -> str:
    rows = [
        [f"{section.title.partition(':')[0]}: {claim}", verdict.paper, verdict.ours, verdict.cause]
        for section in sections
        for claim, verdict in section.claims.items()
        if not verdict.held
    ]
    if not rows:
        return ""
    lines = [["claim", "paper", "ours", "likely cause"], ["---"] * 4, *rows]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"## What does not reproduce\n\nOnly the figures that differ are given.\n\n{table}"


def _wrapped(text: str) -> str:
    """Folds long paragraphs, and leaves headings, lists and tables alone."""
    blocks = [b if b[0] in "#|-!" else textwrap.fill(b, 100) for b in text.split("\n\n")]
    return "\n\n".join(blocks) + "\n"
