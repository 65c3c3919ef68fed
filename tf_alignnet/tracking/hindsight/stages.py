"""The three stages of hindsight, for a whole table that the online tracker has labelled."""

import dataclasses
import functools

import numpy as np
import pandas as pd

from alignnet_io.detections import Columns, Detections, doubts
from tf_alignnet.tracking.cues import clutter
from tf_alignnet.tracking.cues.motion import USUAL_MAX_AGE
from tf_alignnet.tracking.features.labels import Labels, renumbered
from tf_alignnet.tracking.hindsight import gaps
from tf_alignnet.tracking.hindsight.divisions.search import find_divisions
from tf_alignnet.tracking.hindsight.refinement.joining import Terms, rejoin
from tf_alignnet.tracking.hindsight.refinement.weak_rows import with_weak_rows
from tf_alignnet.tracking.hindsight.rows import Rows, Rule
from tf_alignnet.tracking.step import stream
from tf_alignnet.tracking.step.step import WRITTEN, Step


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

    def refined(self, forwards: Labels, steps: int) -> Labels:
        """Joins the rows that are likely real anew, and then decides on the others."""
        detections, step, times = self._detections, self._step, self._rows.times
        if step.form.still or not (forwards.ids >= 0).any():
            return forwards
        reversed_ = dataclasses.replace(detections, frames=-detections.frames)
        backwards = stream.link_each(step.backwards(), reversed_, "Tracking backwards")
        backwards, realness = backwards.only(backwards.ids >= 0), self.verdict.realness[:, 0]
        is_real = realness >= clutter.LIKELY_REAL
        is_real |= forwards.totals(is_real) == 0  # A faint object's rows are all that it has.
        is_real &= forwards.ids >= 0
        # In a crossing a detector's boxes deform, so tracks are joined across the unsure ones.
        least = np.minimum(forwards.confidence, backwards.confidence + (backwards.ids < 0))
        real = np.flatnonzero(is_real & ((least >= WRITTEN) | (step.clutter is None)))
        if not len(real):
            return forwards
        seen, layout = step.read(detections.values[real]), step.layout
        features = seen.values[:, layout.position + layout.size :].astype(np.float64)
        most, cluttered = step.form.max_objects, step.clutter is not None
        allows, cover = self._within_shots(forwards, real), 1 - self.verdict.strength[real, 0]
        terms = Terms(allows, step.cues, seen.descriptors, self._longest, bool(most), cover)
        found, rng = Labels.none(len(times)), np.random.default_rng(self._seed)
        passes = forwards.take(real), backwards.take(real)
        found.ids[real], found.confidence[real] = rejoin(
            self._rows.take(real)._replace(features=features), *passes, terms, steps, rng
        )
        found = with_weak_rows(times, found, forwards, backwards, is_real)
        if cluttered:
            found = clutter.without_false_tracks(times, found, realness)

        # A recording keeps its online tracks if the new ones are too many for its population.
        firsts = np.unique(found.ids, return_index=True)[1]
        counts = np.bincount(
            detections.recordings[firsts], found.ids[firsts] >= 0, detections.recordings.max() + 1
        )
        fits = counts[detections.recordings] <= (most or np.inf)
        ids = np.where(fits, _beyond(found.ids, forwards.ids), forwards.ids)
        confidence = np.where(fits, found.confidence, forwards.confidence)
        return Labels(renumbered(times, ids), confidence * (ids >= 0))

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

    def _within_shots(self, labels: Labels, rows: np.ndarray) -> Rule:
        """`_rule`, and no link crosses a cut unless the online tracks do so there."""
        rule, times, ids = self._rule(labels, rows), self._rows.times[rows], labels.ids[rows]
        shots = np.searchsorted(doubts.cuts(times, ids, 1), times, "right")

        def allows(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
            is_near = (shots[sources] == shots[targets]) | (ids[sources] == ids[targets])
            return rule(sources, targets) & is_near

        return allows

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
