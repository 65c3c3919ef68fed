"""Line charts of an experiment's figures."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

# Accuracy is drawn on a logarithmic scale of the error, or all good methods would share a line.
_LEAST_ERROR = 0.004
_MARKERS = "os^vDP*"


def lines(
    axis: str,
    columns: Sequence[str],
    panels: Mapping[str, Mapping[str, np.ndarray]],
    paper: Sequence[str] | None = None,
) -> Figure:
    """One panel a measure and one line a method, from figures [columns, seeds].

    Args:
        axis: What the columns vary.
        columns: Their labels.
        panels: By measure, then by method. The first measure is the accuracy in percent.
        paper: The paper's accuracies, such as "99.9", ">99" or "-", to mark in the first panel.
    """
    figure = Figure(figsize=(3.3 * len(panels) + 2.4, 3), layout="constrained")
    all_axes = figure.subplots(1, len(panels), squeeze=False)[0]
    first = all_axes[0]
    for axes, (measure, methods) in zip(all_axes, panels.items(), strict=True):
        for i, (name, values) in enumerate(methods.items()):
            shown = np.maximum(100 - values, _LEAST_ERROR) if axes is first else values
            style = {"marker": _MARKERS[i % len(_MARKERS)], "markersize": 4, "zorder": 20 - i}
            axes.plot(columns, shown.mean(axis=1), label=name, **style)
            axes.fill_between(columns, shown.min(axis=1), shown.max(axis=1), alpha=0.2)
        axes.set(xlabel=axis, ylabel=measure)
        axes.grid(alpha=0.3)
    if paper:
        stated = np.array([np.nan if text == "-" else float(text.lstrip(">")) for text in paper])
        label = "paper (at least)" if ">" in "".join(paper) else "paper"
        first.plot(columns, np.maximum(100 - stated, _LEAST_ERROR), "k--x", label=label)
    first.set(yscale="log", ylim=(100, _LEAST_ERROR / 1.5))
    first.yaxis.set_major_formatter(FuncFormatter(lambda error, _: f"{100 - error:g}"))
    first.yaxis.set_minor_locator(NullLocator())
    figure.legend(*first.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure
