"""From a table to a step: calibrates on an excerpt, and tunes the prior on its own tracks."""

import dataclasses
import hashlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from alignnet_io.detections import Columns, Detections
from tf_alignnet.tracking.cues import catalogue, clutter, lifetimes, motion
from tf_alignnet.tracking.cues.cue import Sample
from tf_alignnet.tracking.features.geometry import other_names
from tf_alignnet.tracking.features.labels import Labels, links_of
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.hindsight.known import reconciled
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.maths.densities import FEWEST_LINKS
from tf_alignnet.tracking.step import stream
from tf_alignnet.tracking.step.form import Form, named
from tf_alignnet.tracking.step.realism import widened
from tf_alignnet.tracking.step.shipped import Prior, shipped
from tf_alignnet.tracking.step.step import Step
from tf_alignnet.tracking.training import aligner, forecasts, nearest
from tf_alignnet.tracking.training.links import nearest_links
from tf_alignnet.tracking.training.replays import Lesson, Replays
from tf_alignnet.tracking.training.sample import Excerpt, excerpt
from tf_alignnet.tracking.training.scales import Scales, is_distinct, measure_scales

# A fit tracks its excerpt so many times, and learns from each pass.
_PASSES = 2
# A link of this confidence leaves the aligner nothing to learn.
_SETTLED = 0.99
# A step of tuning shows the forecast so many examples, and draws so many links for the aligner.
_EXAMPLES_A_STEP, _LINKS_A_STEP = 20, 250
_TUNING = aligner.Regime(rate=3e-3, links=2000, pull=0.1, noise=1e-3, freedom=20)


class Findings(NamedTuple):
    """What fitting found, for the user's information.

    Attributes:
        links: How many links between successive frames were certain.
        trained: Whether the prior was tuned.
        max_age: The longest absence, in frames, that suits an open population; None for any.
        min_confidence: The least confidence that starts a track at once; None for any.
        useless: The columns that were left out because they do not tell objects apart.
        still: Whether every object keeps its place, which leaves no motion to learn.
        clutter: The share of the rows that seem false or duplicates.
    """

    links: int
    trained: bool
    max_age: int | None
    min_confidence: float | None
    useless: list[str]
    still: bool
    clutter: float


class Fitted(NamedTuple):
    """A step that suits a table.

    Attributes:
        columns: The roles, with the reasons for which columns are ignored.
        findings: What fitting found.
        step: The step.
        units: Hexadecimal digits that tell its features' units from another fit's.
    """

    columns: Columns
    findings: Findings
    step: Step
    units: str


def fit(
    detections: Detections,
    *,
    max_age: int | None,
    max_distance: float | None,
    min_confidence: float | None,
    steps: int,
    seed: int,
    labels: Labels | None = None,
) -> Fitted:
    """A step for an open population. It learns from `labels` [rows], or else from its own."""
    sample, prior, rng = excerpt(detections, max_age), shipped(), np.random.default_rng(seed)
    fitted, lesson = calibrated(detections, sample, prior, min_confidence)
    suited = fitted.findings.max_age if max_age is None else max_age
    step = fitted.step.limited(suited, max_distance=max_distance)
    if not steps or fitted.findings.still or fitted.findings.links < FEWEST_LINKS:
        return fitted._replace(step=step)

    examples, rows = steps * _EXAMPLES_A_STEP, lesson.recording.rows
    if labels is None:
        step = tuned(step, lesson, prior, None, examples, rng)
    for _ in range(_PASSES if labels is None else 1):
        found = stream.link(step, lesson.recording) if labels is None else labels.take(rows)
        found = _presumed(step, lesson, found, detections.known_ids[rows])
        step = tuned(step, lesson, prior, found, examples, rng)
        if step.clutter is None:
            head = widened(step.weights["forecast/head"], step.layout)
            step = step.changed({"forecast/head": head})
    if labels is None:  # A stream cannot wait for this.
        step = _with_tuned_aligner(step, lesson, found, steps, rng)
    return fitted._replace(step=step, findings=fitted.findings._replace(trained=True))


def calibrated(
    detections: Detections, sample: Excerpt, prior: Prior, min_confidence: float | None
) -> tuple[Fitted, Lesson]:
    """The `prior` in the table's units, with its clutter and its cues; and the rest to learn."""
    columns, recording = detections.columns, sample.recording
    roles = dataclasses.replace(columns, ignored={})
    timing = {
        "stride": sample.interval,
        "tick": 1.0 if detections.counts_frames else sample.interval,
    }

    def measured(real: np.ndarray, noise: dict[str, np.ndarray]) -> tuple[Step, Scales]:
        ranks, animate = recording.where(real).ranks, bool(columns.axes)  # Limbs are no furniture.
        scales = measure_scales(sample.raw[real], ranks, sample.groups, animate=animate)
        units = {"centre": scales.centre, "projection": scales.projection, **timing}
        weights = _under("scaling", units | {"spread": single(scales.spread)})
        weights |= _under("clutter", noise) | prior.weights(scales.layout, scales.still)
        weights |= _under("lifetimes", lifetimes.census(ranks))
        return Step(
            Form(columns=roles, layout=scales.layout, still=scales.still), weights, prior.network
        ), scales

    real = np.ones(len(sample.raw), bool)
    step, scales = measured(real, {})
    seen = step.read(recording.inputs)
    links = nearest_links(seen.values, recording.ranks, scales.layout.position)
    if noise := clutter.fit(recording, seen, links, step.scaling, min_confidence):
        step = step.changed(_under("clutter", noise))
    verdict = stream.judge(step, recording)
    if (
        noise
        and (likely := verdict.realness[:, 0] >= clutter.LIKELY_REAL).any()
        and not likely.all()
    ):
        step, scales = measured(real := likely, noise)
        verdict = verdict if step.layout.boxes else stream.judge(step, recording)

    objects = recording.where(real)
    cues = catalogue.measure(Sample(columns, objects, scales.tracklets, scales.still))
    for name, evidence in cues.items():
        step = step.changed(_under(name, evidence.weights))
    seen, layout = step.read(recording.inputs), step.layout
    appearance = seen.values[real, layout.position + layout.size :]
    step = step.changed(distinct=is_distinct(appearance, objects.ranks, scales.tracklets))
    ageless = scales.still or step.form.distinct or any(cue.decisive for cue in cues.values())
    certain = np.flatnonzero(real)[links_of(objects.ranks, scales.tracklets)]
    findings = Findings(
        links=len(certain),
        trained=False,
        max_age=None
        if ageless
        else round(motion.USUAL_MAX_AGE * timing["stride"] / timing["tick"]),
        min_confidence=_least_score(step, seen, min_confidence),
        useless=_useless(columns, step),
        still=scales.still,
        clutter=float(np.mean(verdict.realness < clutter.LIKELY_REAL)),
    )
    units = hashlib.sha256(scales.centre.tobytes() + scales.projection.tobytes()).hexdigest()
    return Fitted(columns, findings, step, units), Lesson(recording, seen, verdict, certain)


def tuned(
    step: Step,
    lesson: Lesson,
    prior: Prior,
    labels: Labels | None,
    examples: int,
    rng: np.random.Generator,
) -> Step:
    """The step with the forecast and the lifetimes of these tracks, or of the certain links."""
    _, seen, verdict, links = lesson
    times, weights = lesson.times(step), {}
    if labels is not None:
        links, tracked = links_of(times, labels.ids), labels.ids >= 0
        links = links[labels.confidence[links[:, 1]] >= 0.5]
        longest = min(step.form.longest, motion.USUAL_MAX_AGE + 1.5)
        known = step.weights["lifetimes/facts"], times[tracked], labels.take(tracked)
        weights["lifetimes/facts"] = lifetimes.with_tracks(*known, longest)
    if not len(links):
        return step.changed(weights)
    drawn, shaky = forecasts.draw(
        step.forecast, times, seen, verdict.strength, links, examples, rng
    )
    start = prior.weights(step.layout, still=False)["forecast/head"]
    weights["forecast/head"] = forecasts.fitted_head(drawn, start, step.layout.groups)
    return step.changed(weights, shaky=shaky)


def _with_tuned_aligner(
    step: Step, lesson: Lesson, labels: Labels, steps: int, rng: np.random.Generator
) -> Step:
    """The step once its aligner has learned to find the `labels`' objects after hiding them.

    That is left out where it does harm: among clutter, as real boxes deform before they vanish and
    hidden ones do not; for bare points, of which the forecast has learned all; and with an
    embedding that learned from these very tracks. If every link is sure, it would only cost time.
    """
    is_bare = step.layout.width == step.layout.position
    is_settled = (labels.confidence[labels.ids >= 0] > _SETTLED).all()
    if step.clutter or is_bare or step.form.columns.attached or is_settled:
        return step
    if (steps := min(steps, len(lesson.certain) // 4)) < FEWEST_LINKS:
        return step
    examples = Replays(step, lesson, labels, rng).draw(3 * steps, _LINKS_A_STEP * steps)
    weights, _ = aligner.trained(named(step.weights, "aligner"), examples, _TUNING, steps // 2, rng)
    return step.changed(_under("aligner", weights))


def _presumed(step: Step, lesson: Lesson, labels: Labels, known: np.ndarray) -> Labels:
    """These `labels` or any likelier ones, as far as the `known` ids [rows] allow."""
    ranks, tracked = lesson.recording.ranks, labels.ids >= 0
    places = lesson.seen.values[tracked, : step.layout.position]
    if plain := nearest.likelier(ranks[tracked], places, labels.take(tracked)):
        labels.ids[tracked], labels.confidence[tracked] = plain
    return reconciled(labels.only(tracked), known, ranks)


def _under(part: str, weights: Mapping) -> dict[str, np.ndarray]:
    return {f"{part}/{name}": np.asarray(value) for name, value in weights.items()}


def _least_score(step: Step, seen: Seen, given: float | None) -> float | None:
    """What a detection that overlaps no other needs to start a track, if some rows have less."""
    if given is not None or step.clutter is None or step.form.columns.confidence is None:
        return given
    enough = step.clutter.realness(seen.score, 0 * seen.values[:, :1]) >= clutter.LIKELY_REAL
    return None if enough.all() else float(seen.score[enough].min(initial=seen.score.max()))


def _useless(columns: Columns, step: Step) -> list[str]:
    """The columns of size, appearance and cues that nothing is made from."""
    names, projection = (*columns.size, *other_names(columns)), step.scaling.projection
    rows = zip(names, projection[len(projection) - len(names) :], strict=True)
    useless = [name for name, row in rows if not row.any() and name not in columns.position]
    unused = (kind for name, kind in catalogue.CUES.items() if name not in step.cues.members)
    return useless + [name for kind in unused for name in kind.reads(columns)]
