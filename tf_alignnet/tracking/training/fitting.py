"""From a table to a trained model: calibrates on an excerpt, and then learns from it."""

import dataclasses
import hashlib
from typing import Any, NamedTuple

import numpy as np

from alignnet_io.detections import Columns, Detections
from tf_alignnet.tracking.cues import catalogue, clutter
from tf_alignnet.tracking.cues.cue import Evidence, Sample
from tf_alignnet.tracking.cues.lifetimes import USUAL_MAX_AGE
from tf_alignnet.tracking.features.geometry import other_names
from tf_alignnet.tracking.features.layout import UNSCORED, Seen
from tf_alignnet.tracking.step.model import TrackingModel
from tf_alignnet.tracking.step.step import Step
from tf_alignnet.tracking.training import rounds
from tf_alignnet.tracking.training.links import nearest_links
from tf_alignnet.tracking.training.sample import Excerpt, excerpt
from tf_alignnet.tracking.training.scales import Scales, is_distinct, measure_scales

# With fewer certain links than this, the model stays at its prior.
_FEWEST_LINKS = 100
# A spread of scores that makes `min_confidence` a step.
_SHARP = 1e-30


class Findings(NamedTuple):
    """What fitting found, for the user's information.

    Attributes:
        links: How many links between successive frames were certain.
        trained: Whether those were enough to train on.
        max_age: The longest absence, in frames, that suits an open population; None for any.
        min_confidence: The least confidence that starts a track; None for any.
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
    """A trained model.

    Attributes:
        columns: The roles, with the reasons for which columns are ignored.
        findings: What fitting found.
        model: The model.
        units: Hexadecimal digits that tell its features' units from another fit's.
        trainer: Its training graphs, which took seconds to trace.
    """

    columns: Columns
    findings: Findings
    model: TrackingModel
    units: str
    trainer: rounds.Trainer | None = None


class _Calibration(NamedTuple):
    """What is measured before any training.

    Attributes:
        scales: Of the real rows.
        noise: The model of clutter, if there is any.
        strength: [rows]: `Seen.strength`. A row is real if this is not negative.
        cues: What each cue is worth.
        distinct: Whether the features other than position and size tell objects apart.
    """

    scales: Scales
    noise: clutter.Fit | None
    strength: np.ndarray
    cues: dict[str, Evidence]
    distinct: bool


def fit(
    detections: Detections,
    *,
    max_age: int | None,
    max_distance: float | None,
    min_confidence: float | None,
    steps: int,
    seed: int,
    spare: Fitted | None = None,
) -> Fitted:
    """Trains a model, for an open population. A `spare` one of the right form is trained anew."""
    columns, sample = detections.columns, excerpt(detections, max_age)
    found = _calibrate(sample, columns, min_confidence)
    scales, rng = found.scales, np.random.default_rng(seed)
    model, trainer = _model_for(columns, found, spare)
    # Times count in frames of the usual length.
    tick = 1.0 if detections.counts_frames else sample.interval
    threshold = [-np.inf if min_confidence is None else min_confidence, _SHARP]
    model.step.scaling.assign(stride=sample.interval, tick=tick, threshold=threshold)
    _assign(model.step, found)

    ageless = found.distinct or scales.still or any(cue.decisive for cue in found.cues.values())
    suited = None if ageless else round(USUAL_MAX_AGE * sample.interval / tick)
    # Training replays broken tracks, which a closed population would have no room for.
    model.step.constrain(suited if max_age is None else max_age, max_distance=max_distance)
    horizon = min(model.step.constraints.longest, USUAL_MAX_AGE, sample.span / sample.interval / 2)
    model.step.scaling.assign(horizon=max(horizon, 2.0))

    rounds.initialise(model.step, distinct=found.distinct, still=scales.still, rng=rng)
    links = len(scales.tracklets) - len(np.unique(scales.tracklets))
    if trained := steps > 0 and not scales.still and links >= _FEWEST_LINKS:
        trainer = trainer or rounds.Trainer(model)
        trainer.fit(
            sample.recording,
            scales.tracklets,
            strength=found.strength,
            distinct=found.distinct,
            steps=steps,
            rng=rng,
        )
    least, share = (
        found.noise.least_score if found.noise else None,
        float(np.mean(found.strength < 0)),
    )
    findings = Findings(
        links, trained, suited, least, _useless(columns, found), scales.still, share
    )
    units = hashlib.sha256(scales.centre.tobytes() + scales.projection.tobytes()).hexdigest()
    return Fitted(columns, findings, model, units, trainer)


def _calibrate(sample: Excerpt, columns: Columns, min_confidence: float | None) -> _Calibration:
    recording, raw = sample.recording, sample.raw
    animate = bool(columns.axes)  # What has keypoints has limbs.
    scales = measure_scales(raw, recording.ranks, sample.groups, animate=animate)
    noise = _fit_clutter(sample, scales, columns, min_confidence)
    strength = np.ones(len(raw)) if noise is None else np.maximum(noise.strength, -1)
    if (strength < 0).all():
        strength[:] = 0
    elif not (real := strength >= 0).all():
        recording, raw = recording.where(real), raw[real]
        scales = measure_scales(raw, recording.ranks, sample.groups, animate=animate)
    appearance = scales.of(raw)[:, scales.layout.position + scales.layout.size :]
    cues = catalogue.measure(columns, Sample(recording, scales.tracklets, scales.still))
    distinct = is_distinct(appearance, recording.ranks, scales.tracklets)
    return _Calibration(scales, noise, strength, cues, distinct)


def _fit_clutter(
    sample: Excerpt, scales: Scales, columns: Columns, min_confidence: float | None
) -> clutter.Fit | None:
    recording, values = sample.recording, scales.of(sample.raw)
    scores = recording.inputs[:, -1:] if columns.confidence else np.full((len(values), 1), np.nan)
    seen = Seen(
        values,
        None,
        None,
        np.ones(len(values), bool),
        np.where(np.isfinite(scores), scores, UNSCORED),
    )
    links = nearest_links(values, recording.ranks, scales.layout.position)
    return clutter.fit(recording, seen, links, scales.layout, scales.box_units, min_confidence)


def _model_for(
    columns: Columns, found: _Calibration, spare: Fitted | None
) -> tuple[TrackingModel, rounds.Trainer | None]:
    form: dict[str, Any] = {
        "columns": dataclasses.replace(columns, ignored={}).get_config(),
        "layout": list(dataclasses.astuple(found.scales.layout)),
        "cues": {name: cue.width for name, cue in found.cues.items()},
        "cluttered": found.noise is not None,
        "constraints": {},
    }
    if spare is not None and spare.model.get_config() | {"constraints": {}} == form:
        return spare.model, spare.trainer
    return TrackingModel(**form), None


def _assign(step: Step, found: _Calibration) -> None:
    scales = found.scales
    step.scaling.assign(centre=scales.centre, projection=scales.projection, spread=scales.spread)
    if scales.layout.boxes:
        step.scaling.assign(box_units=scales.box_units)
    for name, cue in found.cues.items():
        step.cues.members[name].assign(**cue.weights)
    if step.clutter and found.noise:
        step.clutter.assign(**found.noise.weights)


def _useless(columns: Columns, found: _Calibration) -> list[str]:
    """The columns of size, appearance and cues that nothing is made from."""
    names, projection = (*columns.size, *other_names(columns)), found.scales.projection
    rows = zip(names, projection[len(projection) - len(names) :], strict=True)
    useless = [name for name, row in rows if not row.any() and name not in columns.position]
    unused = (kind for name, kind in catalogue.CUES.items() if name not in found.cues)
    return useless + [name for kind in unused for name in kind.reads(columns)]
