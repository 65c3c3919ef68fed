"""The three stages of hindsight, for a whole table that the online tracker has labelled."""

import dataclasses
import functools

import numpy as np
import pandas as pd

from alignnet_io.detections import Columns, Detections
from tf_alignnet.tracking.cues import clutter
from tf_alignnet.tracking.cues.motion import USUAL_MAX_AGE
from tf_alignnet.tracking.features.labels import Labels, renumbered
from tf_alignnet.tracking.hindsight import gaps
from tf_alignnet.tracking.hindsight.divisions.search import find_divisions
from tf_alignnet.tracking.hindsight.refinement import refined, tuned_joiner
from tf_alignnet.tracking.hindsight.rows import Rows, Rule
from tf_alignnet.tracking.hindsight.tracklets import Passes
from tf_alignnet.tracking.step import stream
from tf_alignnet.tracking.step.shipped import shipped
from tf_alignnet.tracking.step.step import Step


def require_possible(columns: Columns, *, closed: bool, fill_gaps: bool, divisions: bool) -> None:
    """Raises an error if a table with these columns cannot go through the stages asked for."""
    if (fill_gaps or divisions) and not columns.position:
        raise ValueError(
            f"--{'fill_gaps' if fill_gaps else 'divisions'} needs each object's position, and the "
            "table has none. Name its columns with --position."
        )
    if closed and divisions:
        raise ValueError("--divisions makes new ids, which --max_objects forbids. Choose one.")


class Hindsight:
    """Revises the labels that `step` gave to `detections`. `seed` seeds what the stages learn."""

    def __init__(self, detections: Detections, step: Step, seed: int) -> None:
        self._detections, self._step, self._seed = detections, step, seed
        self._longest = int(np.clip(step.form.longest, 1, USUAL_MAX_AGE))

    @functools.cached_property
    def verdict(self) -> clutter.Verdict:
        """On each row in its own frame."""
        return stream.judge_each(self._step, self._detections)

    @functools.cached_property
    def _rows(self) -> Rows:
        return Rows.of(self._detections, float(self._step.scaling.stride))

    def refined(self, forwards: Labels, examples: int) -> Labels:
        """Tracks backwards too, and joins each recording's tracklets anew."""
        detections, step, found = self._detections, self._step, Labels.none(len(forwards.ids))
        if step.form.still or not len(detections):
            return forwards
        reversed_ = dataclasses.replace(detections, frames=-detections.frames)
        backwards = stream.link_each(step, reversed_, "Tracking backwards")
        times, seen = detections.frames / step.scaling.stride, step.read(detections.values)
        passes = Passes(times, seen, self.verdict, forwards, backwards.only(backwards.ids >= 0))
        recordings = list(filter(len, detections.by_recording()))

        def own(rows: np.ndarray) -> Passes:
            return passes.take(rows)._replace(times=times[rows] - times[rows[0]])

        longest, rng = own(max(recordings, key=len)), np.random.default_rng(self._seed)
        joiner = tuned_joiner(step, longest, shipped().joiner, examples // 2, rng)
        for rows in recordings:
            ids, found.confidence[rows] = refined(step, own(rows), joiner)
            found.ids[rows] = _beyond(ids, found.ids)
        return Labels(
            renumbered(detections.moments, found.ids), found.confidence * (found.ids >= 0)
        )

    def divided(self, labels: Labels, allowed: np.ndarray) -> tuple[Labels, np.ndarray]:
        """The labels once each recording's divisions are found, and each row's parent or -1.

        Among clutter, a daughter's first rows may lack an id. They get one if they are `allowed`.
        """
        ids, confidence, parents = (
            labels.ids.copy(),
            labels.confidence.copy(),
            np.full(len(allowed), -1),
        )
        if self._step.clutter:
            is_real = self.verdict.realness[:, 0] >= clutter.LIKELY_REAL
            waiting = np.flatnonzero((ids < 0) & allowed & is_real)
            ids[waiting] = ids.max(initial=-1) + 1 + np.arange(len(waiting))
        given, labels = labels, Labels(ids.copy(), labels.confidence)
        for recording in self._detections.by_recording():
            if len(named := np.sort(recording[labels.ids[recording] >= 0])):
                rows = self._rows.take(named)
                rows = rows._replace(times=rows.times - rows.times.min())
                if lineage := find_divisions(rows, labels.take(named), self._rule(labels, named)):
                    found, mothers = lineage
                    ids[named], parents[named] = _beyond(np.stack([found.ids, mothers]), ids)
                    confidence[named] = found.confidence
                else:
                    ids[named] = given.ids[named]
        numbers = np.full(ids.max(initial=-1) + 2, -1)
        numbers[ids] = renumbered(self._rows.times, ids)
        return Labels(numbers[ids], confidence), numbers[parents]

    def filled(self, labels: Labels) -> gaps.Filled:
        """The rows that fill the gaps which a line fills well."""
        return gaps.fill_gaps(self._rows, labels, self._longest, np.random.default_rng(self._seed))

    def _rule(self, labels: Labels, rows: np.ndarray) -> Rule:
        """Among `rows`, which have ids: no link exceeds `max_distance`, or joins two classes."""
        columns, position = self._detections.columns, self._rows.position[rows]
        furthest, kinds = self._step.form.max_distance or np.inf, np.zeros(len(rows))
        if columns.category is not None:
            # A label may flicker, so a row takes the commonest one of its track.
            ids, place = labels.ids[rows], columns.inputs.index(columns.category)
            counts = pd.DataFrame({"id": ids, "kind": self._detections.values[rows, place]})
            commonest = counts.value_counts().reset_index().drop_duplicates("id").set_index("id")
            kinds = commonest["kind"].reindex(ids).to_numpy()

        def allows(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
            near = np.linalg.norm(position[targets] - position[sources], axis=1) <= furthest
            return near & ~(np.abs(kinds[targets] - kinds[sources]) > 0)

        return allows


def _beyond(ids: np.ndarray, used: np.ndarray) -> np.ndarray:
    """The same tracks, with ids above all that are `used`."""
    return np.where(ids >= 0, ids + used.max(initial=-1) + 1, -1)
