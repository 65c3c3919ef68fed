"""Runs the tracker on a simulated scene, and keeps what its network saw, with the right answers."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr, expit

from tf_alignnet.alignment import IMPOSSIBLE
from tf_alignnet.tracking.cues import motion
from tf_alignnet.tracking.features.labels import Labels, links_of
from tf_alignnet.tracking.features.recordings import Recording
from tf_alignnet.tracking.maths.densities import FEWEST_LINKS
from tf_alignnet.tracking.prior.scenes import scene
from tf_alignnet.tracking.step import stream
from tf_alignnet.tracking.step.frame import Frame, Matches
from tf_alignnet.tracking.step.memory import Memory
from tf_alignnet.tracking.step.network import Graph
from tf_alignnet.tracking.step.shipped import Prior, kinds_of
from tf_alignnet.tracking.step.step import Step
from tf_alignnet.tracking.training import fitting, forecasts
from tf_alignnet.tracking.training.aligner import Example
from tf_alignnet.tracking.training.sample import excerpt


class Practice:
    """One scene, which is tracked again in each round, as a fit or a live stream would track it.

    Attributes:
        step: The step of the latest round.
        labels: What the pass forwards made of the scene.
    """

    def __init__(self, seed: int, prior: Prior) -> None:
        self.rng, (detections, objects) = np.random.default_rng(seed), scene(seed)
        # A live stream has learned from its first frames only.
        ranks = detections.moments
        self.learned = int(ranks[-1] ** self.rng.random()) + 2 if seed % 6 == 0 else ranks[-1] + 1
        kept = ranks < max(3 * self.learned, 30)
        self.detections, self.objects = detections.take(kept), objects[kept]
        past = detections.take(ranks < self.learned)
        fitted, self.lesson = fitting.calibrated(past, excerpt(past, None), prior, None)
        self.step = fitted.step.limited(fitted.findings.max_age)
        self.labels = Labels.none(len(self.objects))

    def forecast_examples(self, count: int) -> tuple[forecasts.Examples, np.ndarray]:
        """Examples along the true tracks, and the kind of each feature."""
        recording, seen, verdict, _ = self.lesson
        times = self.lesson.times(self.step)
        links = links_of(times, self.objects[recording.rows, 0])
        links = links[np.diff(times[links])[:, 0] <= self.step.form.longest]
        forecast, strength = self.step.forecast, verdict.strength
        drawn, _ = forecasts.draw(forecast, times, seen, strength, links, count, self.rng)
        return drawn, kinds_of(self.step.layout)

    def forwards(self, prior: Prior) -> list[Example]:
        """Tracks the scene as the first pass of a fit does. It gives some of the harder frames."""
        examples, self.labels = self._run(prior, None, 1)
        return examples

    def backwards(self, prior: Prior) -> list[Example]:
        """The same with the frames in reverse, once it has learned from the first pass."""
        examples, _ = self._run(prior, self.labels.take(self.lesson.recording.rows), -1)
        return examples

    def _run(self, prior: Prior, labels: Labels | None, way: int) -> tuple[list[Example], Labels]:
        start = prior.weights(self.step.layout, self.step.form.still)
        step = Step(self.step.form, self.step.weights | start, prior.network)
        can_learn = not step.form.still and len(self.lesson.certain) >= FEWEST_LINKS
        if can_learn and (labels is not None or self.rng.random() < 0.8):
            step = fitting.tuned(step, self.lesson, prior, labels, 2000, self.rng)
        rows = np.arange(len(self.objects))[::way]
        recording = Recording.of(
            self.detections.values[rows], way * self.detections.frames[rows], rows
        )
        self.step, recorder = step, _Recorder(step, self.objects[rows], recording.starts, self.rng)
        labels = stream.link(recorder, recording).take(rows)
        # A scene full of doubt must not drown the few decisions that an easy one has.
        share = 2 / (1 + recorder.entropy / 10) ** 0.4
        return [each._replace(weight=share * each.weight) for each in recorder.examples], labels


def forecast_heads(practices: Sequence[Practice]) -> np.ndarray:
    """`Prior`'s `forecast/heads`: each fitted to one feature of its kind from every scene."""
    pools: list[list[list[np.ndarray]]] = [[], [], [], []]
    for practice in practices:
        if len(practice.lesson.certain) > 100 and not practice.step.form.still:
            (basis, *others), kinds = practice.forecast_examples(150)
            for kind in np.unique(kinds):
                feature = practice.rng.choice(np.flatnonzero(kinds == kind), 1)
                pools[kind].append([basis, *(part[..., feature] for part in others)])
    shape = (len(motion.BASIS), len(motion.MEAN_TERMS + motion.SCALE_TERMS), 1)
    heads = np.zeros((*shape[:2], len(pools)), np.float32)
    for kind, pool in enumerate(pools):
        for _ in range(3 * bool(pool)):
            pooled = forecasts.Examples(*map(np.concatenate, zip(*pool, strict=True)))
            heads[..., [kind]] = forecasts.fitted_head(pooled, heads[..., [kind]], np.ones((1, 1)))
    return heads


class _Recorder(Step):
    """Follows which object each slot last showed, which is the one that it should take next."""

    def __init__(
        self, step: Step, objects: np.ndarray, starts: np.ndarray, rng: np.random.Generator
    ):
        super().__init__(step.form, step.weights, step.network)
        self._frames, self._rng = iter(np.split(objects, starts[1:-1])), rng
        self._owners, self.examples = np.zeros(0, int), list[Example]()
        self._shown, self.entropy = objects, 0.0

    def retained(self, memory: Memory, kept: np.ndarray) -> Memory:
        self._owners, self._shown = self._owners[kept], next(self._frames)
        return super().retained(memory, kept)

    def log_odds(self, memory: Memory, graph: Graph, gains: np.ndarray) -> np.ndarray:
        log_odds, fillers = super().log_odds(memory, graph, gains), gains <= IMPOSSIBLE
        # Of an object's slots, the heir is the youngest that has an id.
        order = np.lexsort([memory.slots.age[:, 0], memory.slot_ids < 0])
        firsts = order[np.unique(self._owners[order], return_index=True)[1]]
        heirs = np.full(len(order), np.nan)
        heirs[firsts] = self._owners[firsts]
        heirs[(heirs == -1) | ((heirs < 0) & (memory.slot_ids >= 0))] = np.nan
        right = (self._shown[graph.targets] == heirs[graph.sources, None]).any(axis=1) & ~fillers
        # Two that have merged are one row, which stays with the slot that had it last.
        ages, youngest = memory.slots.age[graph.sources, 0], np.full(len(graph.after), np.inf)
        np.minimum.at(youngest, graph.targets[right], ages[right])
        right &= ages == youngest[graph.targets]
        answers = right / np.bincount(graph.targets, right).clip(1)[graph.targets]
        surprise = np.sum(np.logaddexp(0, log_odds) - answers * log_odds, where=~fillers)
        self.entropy += entr(expit(log_odds)).sum()
        chance = min(0.03 + surprise, 1, 200 / len(answers))
        if self._rng.random() < chance:
            example = Example.of(graph, answers, min(1, 200 / len(answers)) / chance)
            self.examples.append(example.with_links(~fillers))
        return log_odds

    def remembered(self, memory: Memory, frame: Frame, matches: Matches) -> Memory:
        owners = np.pad(
            self._owners, (0, len(memory.slot_ids) - len(self._owners)), constant_values=-1
        )
        slots, shown = matches.slots[matches.slots >= 0], self._shown[matches.slots >= 0]
        stays = (shown == owners[slots, None]).any(axis=1) | (
            (shown[:, 0] < 0) & (owners[slots] >= 0)
        )
        owners[slots], self._owners = np.where(stays, owners[slots], shown[:, 0]), owners
        return super().remembered(memory, frame, matches)
