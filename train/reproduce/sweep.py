"""The commonest kind of experiment: aligners and baselines, across the values of one setting."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from .. import tables
from ..aligner.comparison import OURS
from ..aligner.training import Setting
from . import charts
from .claims import SMALL_NETWORK, Claim, reaches
from .section import Context, Section
from .store import Store, Test

# Method -> [columns, seeds]. NaN where there is no figure.
Figures = dict[str, np.ndarray]

MEASURES = {"accuracy": "accuracy, %", "entropy": "entropy", "hard_soft_gap": "hard/soft gap"}

FAITHFUL = "faithful"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Sweep:
    """An experiment as data.

    Attributes:
        title: The section's heading.
        method: What is trained and tested.
        axis: What the columns vary.
        tests: Each column's label and test pairs.
        models: For each row, the setting that is trained for each column.
        paper: For a row or a baseline, the paper's accuracy in each column, as it words it.
        claims: What the paper says, each with a check on our accuracies.
        faithful: The rows that --faithful adds, like `models`, by the row of `paper` to reach.
        measures: Which of `MEASURES` get a table.
        plotted: Which get a plot.
        seeds: How many models each setting gets, unless --seeds is given.
    """

    title: str
    method: str
    axis: str
    tests: Mapping[str, Test]
    models: Mapping[str, Sequence[Setting]]
    paper: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    claims: Mapping[str, Claim] = dataclasses.field(default_factory=dict)
    faithful: Mapping[str, Sequence[Setting]] = dataclasses.field(default_factory=dict)
    measures: Sequence[str] = ("accuracy",)
    plotted: Sequence[str] = ()
    seeds: int = 1

    def __call__(self, context: Context) -> Section:
        seeds = context.seeds or self.seeds
        rows = {name: (row, seeds) for name, row in self.models.items()}
        judges = {text: (claim, seeds) for text, claim in self.claims.items()}
        for name, settings in self.faithful.items() if context.faithful else ():
            label = FAITHFUL if name == OURS else f"{FAITHFUL}, {name}"
            rows[label] = (settings, context.seeds or 1)
            claim = reaches(self.paper[name], label, SMALL_NETWORK)
            judges[f"`{label}` is as accurate as the paper's"] = (claim, context.seeds or 1)
        figures = {name: self._measure(context.store, name, rows) for name in MEASURES}
        parts = [self.method]
        parts += [self._table(name, figures[name]) for name in self.measures]
        if self.plotted:
            panels = {MEASURES[name]: figures[name] for name in self.plotted}
            chart = charts.lines(self.axis, list(self.tests), panels, self.paper.get(OURS))
            parts.append(context.picture(chart))
        means = {name: values.mean(axis=1) for name, values in figures["accuracy"].items()}
        verdicts = {text: claim(means)._replace(seeds=n) for text, (claim, n) in judges.items()}
        return Section(self.title, parts, verdicts)

    def _measure(
        self, store: Store, measure: str, rows: Mapping[str, tuple[Sequence[Setting], int]]
    ) -> Figures:
        """`rows` has each row's settings and its number of seeds."""
        tests = list(self.tests.values())
        scores = {
            name: [
                [store.score(dataclasses.replace(setting, seed=s), test) for s in range(seeds)]
                for setting, test in zip(settings, tests, strict=True)
            ]
            for name, (settings, seeds) in rows.items()
        }
        for test in tests:
            for name, score in store.baselines(test).items():
                scores.setdefault(name, []).append([score])
        unit = 100 if measure == "accuracy" else 1
        return {
            name: unit * np.abs(np.array([[s[measure] for s in runs] for runs in row], float))
            for name, row in scores.items()
        }

    def _table(self, measure: str, figures: Figures) -> str:
        rows = [[name, *map(cell, values)] for name, values in figures.items()]
        if measure == "accuracy":
            rows += [[f"{name} (paper)", *stated] for name, stated in self.paper.items()]
        return tables.markdown([f"{MEASURES[measure]}, by {self.axis}", *self.tests], rows)


def cell(values: np.ndarray) -> str:
    """The mean of the seeds' figures, with their standard deviation if there are several."""
    spread = f" ± {values.std(ddof=1):.2f}" if len(values) > 1 else ""
    return f"{values.mean():.2f}{spread}"
