"""The experiments that are not sweeps: the pictures, the memory and episodic questions."""

import dataclasses

import numpy as np

from .. import tables
from ..aligner import comparison, pictures
from ..episodic import DATASETS
from ..episodic import program as episodic
from . import charts, claims
from .section import Context, Section
from .sweep import FAITHFUL, cell
from .sweeps import ALIGNER, FAITHFUL_ALIGNER, task

_PAPER_EPISODIC = "93"
_ROUNDS_TO_100 = 99.95


def pairs(context: Context) -> Section:
    """Fig. 11."""
    store, corruption = context.store, task(2, 2).corruption
    figure = pictures.pairs(store.model(ALIGNER), store.sets(ALIGNER.dataset), corruption)
    method = (
        "The first test pairs, with at most 2 added and 2 dropped. A dotted line leads a new "
        "object to a free slot; a wrong slot would be framed in red."
    )
    return Section("Figure 11: aligned pairs", [method, context.picture(figure)], {})


def memory(context: Context) -> Section:
    """Fig. 14."""
    store, seeds = context.store, context.seeds or claims.ENOUGH_SEEDS
    models = {comparison.OURS: (ALIGNER, seeds)}
    if context.faithful:
        models[FAITHFUL] = (FAITHFUL_ALIGNER, context.seeds or 1)
    # By method: the percentage of right ids, [seeds, objects in view, step].
    scores = {
        name: 100 * np.array([store.memory(dataclasses.replace(setting, seed=s)) for s in range(n)])
        for name, (setting, n) in models.items()
    }
    scores |= {name: 100 * np.array([x]) for name, x in store.memory_baselines(ALIGNER).items()}

    ours = scores[comparison.OURS]
    by_step = {f"{n} in view": row.T for n, row in enumerate(ours.swapaxes(0, 1), 1)}
    steps = [str(step + 1) for step in range(comparison.MEMORY_STEPS)]
    chart = charts.lines("step", steps, {"right ids, %": by_step})
    method = (
        f"The Aligner, with no further training, writes {comparison.MEMORY_SEQUENCES:,} sequences "
        f"of {comparison.MEMORY_STEPS} steps to an empty memory. It runs free, with noise 0.1. "
        "The table gives the sightings with the right id, in percent; the paper has 100 throughout."
    )
    table = tables.markdown(
        ["objects in view", *map(str, range(1, ours.shape[1] + 1))],
        [[name, *map(cell, score.mean(axis=2).T)] for name, score in scores.items()],
    )
    means = ours.mean(axis=(0, 2))
    found = f"{means.min():.2f} to {means.max():.2f}"
    held = ours.mean(axis=0).min() >= _ROUNDS_TO_100
    verdict = claims.Verdict(held, "100", found, claims.CLOSE_OBJECTS, seeds)
    parts = [method, table, context.picture(chart)]
    return Section("Figure 14: writing to memory", parts, {"100% at every step": verdict})


def sequence(context: Context) -> Section:
    """Fig. 15."""
    store = context.store
    figure = pictures.memory(store.model(ALIGNER), store.sets(ALIGNER.dataset), ALIGNER.noise)
    method = "The first test sequence with three objects in view."
    return Section("Figure 15: the memory over time", [method, context.picture(figure)], {})


def questions(context: Context) -> Section:
    """§4.5."""
    seeds = range(context.seeds or 1)
    runs = {name: [context.store.episodic(name, seed) for seed in seeds] for name in DATASETS}
    parts = [
        "Episodes of 2 scenes of 6 objects, with 100 observations of 2 objects a scene. The "
        f"network over all observations is trained on episodes cut to {episodic.SHORT_SIGHTINGS} "
        "sightings that still show every object, and tested on those and on a few whole ones. "
        "Times are processor time, measured in one run."
    ]
    for name, results in runs.items():
        for seed, result in enumerate(results):
            parts += [f"`{name}`, seed {seed}:", episodic.report(result)]
    clean = np.mean([result["accuracy"] for result in runs[DATASETS[0]]])
    verdict = claims.reaches([_PAPER_EPISODIC])({comparison.OURS: np.array([100 * clean])})
    verdicts = {f"AlignNet-RN reaches {_PAPER_EPISODIC}%": verdict._replace(seeds=len(seeds))}
    return Section("Section 4.5: episodic question answering", parts, verdicts)
