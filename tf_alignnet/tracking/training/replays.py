"""Occlusion augmentation: a table's own frames as the step would meet them with objects hidden.

A hidden object's rows are still known, so each return is a link whose answer is known too.
"""

from typing import NamedTuple

import numpy as np

from tf_alignnet.learning.tracklets import from_links, meetings, sightings_around
from tf_alignnet.tracking.cues import clutter
from tf_alignnet.tracking.cues.motion import USUAL_MAX_AGE
from tf_alignnet.tracking.features.labels import Labels, links_of
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.features.recordings import Recording
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.step.candidates import best_offers
from tf_alignnet.tracking.step.frame import Frame
from tf_alignnet.tracking.step.histories import CommonMotion, slots_along
from tf_alignnet.tracking.step.memory import Memory
from tf_alignnet.tracking.step.step import Step
from tf_alignnet.tracking.training.aligner import Example

# A link teaches if it is likelier than this: between successive frames, and over a gap.
_SURE = (0.6, 0.9)
# The greatest share of the objects in the open that is hidden, and the share made to look new.
_HIDDEN, _REBORN = 0.33, 0.03
# Real objects vanish behind others, so a row that is wholly covered is so many nats likelier to.
_BY_COVER = 2.0
# Sure links hold no sudden jumps, so this share of the rows jumps, by up to so many units.
_JUMPS, _LONGEST_JUMP = 0.05, 8.0


class Lesson(NamedTuple):
    """The rows that a step is tuned on.

    Attributes:
        recording: An excerpt's rows.
        seen: The same, as the step reads them.
        verdict: Each in its own frame.
        certain: int [links, 2]: the links that need no tracker.
    """

    recording: Recording
    seen: Seen
    verdict: clutter.Verdict
    certain: np.ndarray

    def times(self, step: Step) -> np.ndarray:
        """[rows]: the intervals since the first frame."""
        frames = self.recording.frames
        return (frames - frames[0])[self.recording.ranks] / step.scaling.stride


class Replays:
    """Draws examples from a `lesson`, whose rows are presumed to have these `labels`."""

    def __init__(
        self, step: Step, lesson: Lesson, labels: Labels, rng: np.random.Generator
    ) -> None:
        self._step, self._lesson, self._rng = step, lesson, rng
        self._times = times = lesson.times(step)
        seen, ranks, rows = lesson.seen, lesson.recording.ranks, len(times)
        links = links_of(times, labels.ids)
        least = np.where(np.diff(ranks[links])[:, 0] == 1, *_SURE)
        self._tracks = from_links(links, rows)
        self._tracklets = from_links(links[labels.confidence[links[:, 1]] > least], rows)
        self._meet, self._is_new = meetings(self._tracks, ranks), labels.confidence > _SURE[0]
        self._is_new[links[:, 1]] = False

        # Rows in the order of their tracklets, each row's place in that, and how many precede it.
        self._order = np.argsort(self._tracklets, kind="stable")
        self._places, self._depths = np.argsort(self._order), sightings_around(self._tracklets)[0]
        self._next = np.full(rows, rows)
        self._next[links[:, 0]] = links[:, 1]
        self._common = CommonMotion.of(times, seen, links)
        self._slots = slots_along(times, seen, lesson.verdict.strength, links, self._common)
        self._bounds = np.maximum.accumulate(seen.values.dot(step.layout.outwards))

    def draw(self, frames: int, links: int) -> list[Example]:
        """Up to so many random frames, which hold about so many links at most."""
        examples, starts = [], self._lesson.recording.starts
        for rank in self._rng.integers(1, len(starts) - 1, frames):
            sources, rows = self._with_some_hidden(np.arange(*starts[rank : rank + 2]))
            if len(sources) and len(rows):
                examples.append(self._example(sources, rows))
                if (links := links - len(examples[-1].answers)) < 0:
                    break
        return examples

    def _earlier(self, rows: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """int [rows, k]: the rows that lie `lags` [(rows,) k] back in their tracklets, at most."""
        return self._order[self._places[rows, None] - np.minimum(lags, self._depths[rows, None])]

    def _with_some_hidden(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The latest row that the memory has of each track, and those of `rows` that it is shown.

        A hidden object was last seen at any scale of gap before, and half of them come back now.
        """
        rng, cover, first = self._rng, self._lesson.verdict.cover[:, 0], rows[0]
        chances = _HIDDEN * rng.random() * np.exp(_BY_COVER * cover[rows])
        hidden = rows[(self._depths[rows] > 0) & (rng.random(len(rows)) < chances)]
        lags = np.minimum(self._depths[hidden, None] + 1, USUAL_MAX_AGE) ** rng.random(
            (len(hidden), 4)
        )
        earlier = self._earlier(hidden, lags.astype(int))
        chosen = np.argmax(2 * _BY_COVER * cover[earlier] + rng.gumbel(size=lags.shape), axis=1)

        latest = np.flatnonzero(self._next[:first] >= first)[-2 * len(rows) - 10 :]
        latest = latest[~np.isin(self._next[latest], hidden)]
        sources = np.append(latest, earlier[np.arange(len(hidden)), chosen])
        is_held = self._times[first] - self._times[sources] <= self._step.form.longest
        sources = sources[is_held & (rng.random(len(sources)) > _REBORN)]
        return sources, np.setdiff1d(rows, hidden[rng.random(len(hidden)) < 0.5])

    def _with_jumps(self, seen: Seen) -> Seen:
        jumps, lengths = self._rng.random((2, len(seen.mask), 1))
        moves = self._rng.standard_normal(seen.values.shape) * _LONGEST_JUMP**lengths * seen.known
        return seen._replace(values=seen.values + single(moves * (jumps < _JUMPS)))

    def _example(self, sources: np.ndarray, rows: np.ndarray) -> Example:
        step, common, (_, seen, verdict, _) = self._step, self._common, self._lesson
        gaps, now = self._times[rows[0]] - self._times[sources], rows[:1].repeat(len(sources))
        slots, drift = common.waiting(self._slots.take(sources), sources, now, gaps)
        looks = seen.descriptors[self._earlier(sources, np.arange(0, 24, 3))].mean(axis=1)
        memory = Memory(slots, looks, np.int32(sources), 0, 0, drift[:1], self._bounds[rows[-1:]])
        seen = self._with_jumps(seen.take(rows))
        elapsed = single(common.elapsed[common.ranks[rows[:1], None]])
        sides = step.scaling.sides(seen.values)[0] if step.layout.boxes else None
        verdict = clutter.Verdict(*(part[rows] for part in verdict))
        near = clutter.overlaps(seen.values, sides, step.scaling)
        frame = Frame(seen, sides, near, verdict, elapsed, drift[:1])
        is_recent = (slots.age <= elapsed)[:, 0]
        predicted = step.forecast.predict(slots, frame.drift)
        offers = best_offers(step.form, slots, predicted, is_recent, frame)
        graph, is_filler, _ = step.graph(memory, frame, offers)

        # Two tracks that never share a frame may be one object that was lost, but not in one step.
        ends = np.stack([sources[graph.sources], rows[graph.targets]])
        (old, new), tracklets = self._tracks[ends], self._tracklets[ends]
        is_other = self._meet[old, new] | (self._is_new[ends[1]] & is_recent[graph.sources])
        answers = np.where((old != new) & is_other, 0, np.nan)
        answers[tracklets[0] == tracklets[1]] = 1
        return Example.of(graph, answers, 1.0).with_links(~is_filler)
