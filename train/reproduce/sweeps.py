"""The paper's tables and curves, and the experiments added to them, as data."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from ..aligner import rooms
from ..aligner.comparison import OURS
from ..aligner.training import Setting
from . import claims
from .store import Test
from .sweep import FAITHFUL, MEASURES, Sweep

_NOISES = (0.01, 0.02, 0.05, 0.1, 0.2)
_TABLE_2 = ((0, 0), (0, 1), (1, 0), (2, 2))
_TABLE_4 = {
    2: "100 100 100 86 75 70 61 56",
    3: "100 100 100 96 90 80 70 63",
    4: "100 100 100 100 99 95 93 90",
    5: "100 100 100 100 99 98 98 96",
}


ALIGNER = Setting()
FAITHFUL_ALIGNER = Setting(preset=FAITHFUL)

_UNEVEN = Setting(dataset=rooms.UNEVEN, noise=rooms.UNEVEN_NOISE, steps=3000, batch_size=128)

# The training of a model that only one or two experiments need.
_SHORT: dict[str, Any] = {"steps": 1500, "batch_size": 64}
_SHORT_WORDS = f"{_SHORT['steps']:,} steps of {_SHORT['batch_size']} pairs"
_ONE_ALIGNER = "The paper trains a model for each column. Here the Aligner serves for all."


def task(add: int, drop: int, **others: Any) -> Setting:
    """The setting in which at most `add` objects are added and at most `drop` dropped."""
    return Setting(max_add=add, max_drop=drop, **others)


def _test(setting: Setting, **changes: Any) -> Test:
    return Test(setting.dataset, dataclasses.replace(setting.corruption, **changes))


def _each(settings: Mapping[Any, Setting], **fields: Any) -> Sweep:
    """A sweep in which each column has a model of its own, tested on what it trained on."""
    tests = {str(label): _test(setting) for label, setting in settings.items()}
    return Sweep(tests=tests, models={OURS: list(settings.values())}, **fields)


def _one(model: Setting, tasks: Mapping[Any, Setting], **fields: Any) -> Sweep:
    """A sweep in which one model meets the task of each column."""
    tests = {str(label): _test(setting) for label, setting in tasks.items()}
    return Sweep(tests=tests, models={OURS: [model] * len(tests)}, **fields)


def _like_paper(
    paper: Mapping[str, Sequence[str]], cause: str = claims.UNKNOWN_CAUSE
) -> dict[str, Any]:
    """The `paper` and `claims` of a sweep whose claims are its figures."""
    checks = {
        "AlignNet is as accurate as the paper's in every column": claims.reaches(
            paper[OURS], cause=cause
        )
    }
    for name in sorted(paper.keys() - {OURS}):
        checks[f"the {name} baseline scores as in the paper, within a point"] = claims.near(
            paper[name], name
        )
    return {"paper": paper, "claims": checks}


def _rounds(setting: Setting, rounds: Sequence[int], usual: int) -> dict[int, Setting]:
    return {n: dataclasses.replace(setting, rounds=None if n == usual else n) for n in rounds}


def _noise_sweep(figure: int, add: int, drop: int, last: str) -> Sweep:
    usual = {ALIGNER.noise: ALIGNER}
    return Sweep(
        title=f"Figure {figure}: noise, with at most {add} added and {drop} dropped",
        method=f"At noise 0.1, the Aligner. At each other level, one like it, from {_SHORT_WORDS}.",
        axis="noise",
        tests={str(noise): _test(task(add, drop, noise=noise)) for noise in _NOISES},
        models={OURS: [usual.get(noise, Setting(noise=noise, **_SHORT)) for noise in _NOISES]},
        plotted=("accuracy", "entropy"),
        **_like_paper({OURS: [">99"] * 4 + [last]}, claims.NOISE_ON_BOTH),
    )


def _limit_sweep(figure: int, verb: str, tasks: Mapping[int, Setting], paper: str) -> Sweep:
    return _one(
        ALIGNER,
        tasks,
        title=f"Figure {figure}: up to five objects {verb}",
        method=_ONE_ALIGNER,
        axis=f"most {verb}",
        plotted=tuple(MEASURES),
        seeds=3,
        **_like_paper({OURS: [paper] * len(tasks)}),
    )


def _table4() -> Sweep:
    tests = {str(n): _test(task(n, 0)) for n in range(8)}
    tests["exactly 7"] = _test(task(7, 0), min_add=7)
    paper = {f"trained on {limit}": [*row.split(), "-"] for limit, row in _TABLE_4.items()}
    ours = f"{OURS}, trained on 2"
    best = claims.reaches(paper["trained on 5"], ours)
    return Sweep(
        title="Table 4: adding more than in training",
        method="Each model is trained to add at most so many objects, and tested on every limit. "
        f"AlignNet, from {_SHORT_WORDS}, has only to find that an object is new, as counting "
        "places it. So it is `faithful` that meets the paper's difficulty.",
        axis="most added",
        tests=tests,
        models={ours: [task(2, 0, **_SHORT)] * len(tests)},
        paper=paper,
        faithful={f"trained on {n}": [task(n, 0, preset=FAITHFUL)] * len(tests) for n in _TABLE_4},
        claims={"trained on 2, AlignNet is as accurate as the paper's trained on 5": best},
        seeds=3,
    )


def _sizes() -> Sweep:
    noisy = {str(8 * n): _test(ALIGNER)._replace(rooms=n) for n in (1, 4, 8)}
    clean = {f"{8 * n}, no noise": _test(task(0, 0, noise=0))._replace(rooms=n) for n in (8, 32)}
    return Sweep(
        title="Beyond the paper: more objects than in training",
        method="The Aligner, trained on 8 slots, meets sets that are merged from the first 4,096 "
        "test rooms, so that objects may stand anywhere. The first column is its usual test. With "
        "noise, any mix is added and dropped; without, the objects are only shuffled. Both "
        "Hungarian gates are tuned for each column.",
        axis="slots",
        tests=noisy | clean,
        models={OURS: [ALIGNER] * len(noisy | clean)},
        seeds=3,
    )


SWEEPS = {
    "table1": _one(
        ALIGNER,
        {"0, 0": task(0, 0)},
        title="Table 1: no object added or dropped",
        method="AlignNet is the Aligner, and `faithful` is trained on this task. The paper's "
        "entropy and gap are 0.0 and 0.0 for AlignNet, 14.6 and 1.8 for MSE, and 15.8 and 2.6 for "
        "cosine.",
        axis="most added, dropped",
        measures=tuple(MEASURES),
        faithful={OURS: [task(0, 0, preset=FAITHFUL)]},
        seeds=3,
        **_like_paper({OURS: ["99.9"], "MSE": ["99.2"], "cosine": ["96.5"]}),
    ),
    "table2": _one(
        ALIGNER,
        {f"{add}, {drop}": task(add, drop) for add, drop in _TABLE_2} | {"any mix": ALIGNER},
        title="Table 2: objects added and dropped",
        method="The paper trains a model for each column, as `faithful` does. For AlignNet, the "
        "Aligner serves for all. The last column is its own task, that of §4.4.",
        axis="most added, dropped",
        faithful={OURS: [*(task(*x, preset=FAITHFUL) for x in _TABLE_2), FAITHFUL_ALIGNER]},
        seeds=3,
        **_like_paper(
            {
                OURS: ["99.9"] * 5,
                "MSE": ["99.2", "91.2", "93.7", "88.5", "-"],
                "cosine": ["96.5", "87.9", "91.1", "86.2", "-"],
            }
        ),
    ),
    "crowded": _one(
        ALIGNER,
        {f"{add}, {drop}": task(add, drop, dataset="room/crowded") for add, drop in _TABLE_2},
        title="Table 2 in crowded rooms",
        method="The same Aligner on `room/crowded`, where objects may stand anywhere. The paper "
        "does not say how far apart its objects stand.",
        axis="most added, dropped",
        seeds=3,
        **_like_paper({OURS: ["99.9"] * 4}, claims.CLOSE_OBJECTS),
    ),
    "table3": _one(
        task(0, 2, **_SHORT),
        {n: task(0, n) for n in range(8)},
        title="Table 3: dropping more than in training",
        method=f"One model, trained to drop at most 2 objects: AlignNet for {_SHORT_WORDS}, and "
        "`faithful` for 5,000 of 32.",
        axis="most dropped",
        faithful={OURS: [task(0, 2, preset=FAITHFUL, steps=5000)] * 8},
        seeds=3,
        **_like_paper({OURS: ["100", "100", "99.9", "99.8", "99.8", "100", "99.6", "100"]}),
    ),
    "table4": _table4(),
    "fig4": _each(
        _rounds(Setting(steps=1500, batch_size=128), (1, 2, 3, 4), usual=2),
        title="Figure 4: rounds of message passing for the Aligner",
        method="Any mix of added, dropped and empty slots. Each model has 1,500 steps of 128 "
        "pairs, a small part of the Aligner's training, which has two rounds.",
        axis="rounds",
        plotted=("accuracy", "entropy"),
        paper={OURS: ["-", "-", "99.9", "99.9"]},
        claims={
            "the best model has three or four rounds": claims.pattern(
                lambda row: int(row.argmax()) >= 2, "best at 3 or 4", cause=claims.COUNTING
            ),
        },
    ),
    "fig6": _noise_sweep(6, 0, 2, ">99"),
    "fig7": _limit_sweep(7, "dropped", {n: task(0, n) for n in range(1, 6)}, "99.9"),
    "fig8": _limit_sweep(8, "added", {n: task(n, 0) for n in range(1, 6)}, ">99"),
    "fig9": _noise_sweep(9, 2, 0, ">99"),
    "fig10": _noise_sweep(10, 2, 2, "98.7"),
    "noise_on_one": _each(
        {"second": task(2, 2, noise=0.2, noise_on="after", **_SHORT)},
        title="Figure 10's last column, with noise on one list",
        method="The paper adds noise to the second list in §3.1, and to both in §4.2. This is "
        "noise 0.2, with at most 2 added and 2 dropped, under the first reading, after "
        f"{_SHORT_WORDS}.",
        axis="noisy list",
        seeds=3,
        paper={OURS: ["98.7"]},
        claims={"98.7%, with noise on the second list alone": claims.reaches(["98.7"])},
    ),
    "fig12": _each(
        {
            f"{verb} {n}": setting
            for verb, base in (("drop", task(0, 2, **_SHORT)), ("add", task(2, 0, **_SHORT)))
            for n, setting in _rounds(base, (1, 2), usual=2).items()
        },
        title="Figure 12: rounds of message passing for dropping and for adding",
        method=f"At most 2 objects are dropped, or at most 2 added. Each has {_SHORT_WORDS}.",
        axis="task and rounds",
        plotted=("accuracy", "entropy"),
        claims={
            "one round is enough for dropping": claims.reaches(["99.9", *"---"]),
            "adding needs two rounds": claims.pattern(
                lambda row: row[2] < 99.85 <= row[3], "99.9 from 2 rounds on", cause=claims.COUNTING
            ),
        },
    ),
    "fig13": _each(
        _rounds(task(0, 0, preset="small", core="transformer", steps=1000), (1, 2, 3), usual=2),
        title="Figure 13: a transformer as the core",
        method="No object is added or dropped. The transformer sees the objects alone, and has "
        "1,000 steps of the `small` preset's optimiser.",
        axis="layers",
        plotted=("accuracy",),
        paper={OURS: ["-", "100", "100"]},
        claims={
            "two layers reach 100%": claims.reaches(["-", "100", "-"]),
            "one layer is not enough": claims.pattern(
                lambda row: row[0] < row[1] - 0.1,
                "100 from 2 layers on",
                cause="App. E gives no design. Ours ends in the squared difference of two tokens, "
                "which is itself a distance.",
            ),
        },
    ),
    "sizes": _sizes(),
    "rotated": _each(
        {"any mix": Setting(dataset=rooms.ROTATED, noise=0.05, steps=6000, batch_size=64)},
        title="Beyond the paper: a similarity that no fixed distance has",
        method="The second list is multiplied by a fixed, random rotation of the six features, as "
        "if another sensor had reported it. The noise is 0.05. AlignNet learns from 6,000 steps of "
        "64 such pairs, and is told nothing else. The likelihood matcher is told the rotation and "
        "the noise. The other three compare the features as they are.",
        axis="task",
        seeds=3,
    ),
    "uneven": Sweep(
        tests={"any mix": _test(_UNEVEN)},
        models={OURS: [_UNEVEN]},
        title="Beyond the paper: uneven features",
        method="The room's six features get units from 2 to 255 and noise from 0.02 to 0.3 of "
        "their range, and six columns of pure noise follow. AlignNet has 3,000 steps of 128 "
        "pairs. It is told each feature's noise, as they are made with it, and so are the last "
        "two rows. With the same "
        "information, Hungarian matching draws level. Gated Hungarian, MSE and cosine are not "
        "told, and show only what that information is worth. To learn it from sequences, see "
        "`alignnet train aligner --data`.",
        axis="task",
    ),
}
