"""The largest request that a machine takes, in Python and when served."""

from collections.abc import Callable, Iterable, Mapping

import tensorflow as tf

from alignnet_io.export import checks, limits
from alignnet_io.export.checks import PROBABILITY, WORDS, Input, Rule, between, bounded
from alignnet_io.export.limits import Limit
from alignnet_io.scenes import limits as of_scenes

Measure = Callable[[tf.Tensor], tf.Tensor]

MAX_WORDS = 100  # Of a question, with an open vocabulary.
OF_ANY_REQUEST = (
    Limit(["batch"], 4096),
    Limit(["batch", "objects"], of_scenes.OBJECTS),
    Limit(["batch", "edges"], of_scenes.RELATIONS),
    Limit(["batch", "objects", "name_choices"], of_scenes.PADDED_LABELS),
    Limit(["batch", "objects", "attributes"], of_scenes.PADDED_LABELS),
    Limit(["batch", "edges", "relation_choices"], of_scenes.PADDED_LABELS),
    Limit(["question_characters"], of_scenes.QUESTION_CHARACTERS, "Ask a shorter question"),
    Limit(["label_characters"], of_scenes.LABEL_CHARACTERS, "Use shorter labels"),
)
# Each word of a question may have a row over the scene, and one over its labels.
OF_AN_OPEN_VOCABULARY = (
    Limit(["question_words"], MAX_WORDS, "Ask a shorter question"),
    Limit(["batch", "question_words"], 16_384),
    Limit(["batch", "question_words", "objects"], 1_000_000),
    Limit(["batch", "question_words", "objects", "name_choices"], 20_000_000),
    Limit(["batch", "question_words", "objects", "attributes"], 20_000_000),
    Limit(["batch", "question_words", "edges", "relation_choices"], 30_000_000),
    Limit(["distinct_labels"], 15_000, "Use fewer different names, attributes and relations"),
    Limit(["batch", "question_words", "distinct_labels"], 2_000_000),
)
# Each word may also have a row over the moments of all objects.
OF_TIME = (
    Limit(["batch", "question_words", "objects", "moments"], 6_000_000, "Use fewer moments"),
    Limit(["batch", "question_words", "meetings"], 6_000_000),
    Limit(["answers"], of_scenes.CHOICES, "Give fewer choices"),
    Limit(["choice_characters"], of_scenes.LABEL_CHARACTERS, "Use shorter choices"),
)


def inputs(question_measures: Mapping[str, Measure]) -> dict[str, Input]:
    """The axes, rules and measures of each tensor of a request with boxes."""
    of_labels = {"label_characters": checks.characters, "distinct_labels": _distinct}
    of_questions = {"question_characters": checks.characters, **question_measures}
    return {
        "question": Input(rules=[WORDS], measures=of_questions),
        "names": Input(["objects", "name_choices"], measures=of_labels),
        "name_probabilities": Input(["objects", "name_choices"], [PROBABILITY]),
        "attributes": Input(["objects", "attributes"], measures=of_labels),
        "attribute_probabilities": Input(["objects", "attributes"], [PROBABILITY]),
        "edges": Input(["edges"], indexes="objects"),
        "relations": Input(["edges", "relation_choices"], measures=of_labels),
        "relation_probabilities": Input(["edges", "relation_choices"], [PROBABILITY]),
        "boxes": Input(["objects"], [between(-1, 2)]),  # A box may pass the border.
        "moment_mask": Input(["moments"], [PROBABILITY]),
        "frames": Input(["moments"], [bounded()]),
        "seconds": Input(["moments"], [bounded()]),
        "in_view": Input(["objects", "moments"], [PROBABILITY]),
        "moving": Input(["objects", "moments"], [PROBABILITY]),
        "paths": Input(["objects", "moments"], [between(-1, 2)]),
        "velocities": Input(["objects", "moments"], [bounded()]),
        "meetings": Input(["meetings"], [_within("names")], indexes="objects"),
        "meeting_moments": Input(["meetings"], [_within("frames")], indexes="moments"),
        "impacts": Input(["meetings"], [PROBABILITY]),
        "choices": Input(["answers"], measures={"choice_characters": checks.characters}),
    }


def require(
    bounds: Iterable[Limit], declared: Mapping[str, Input], request: Mapping[str, tf.Tensor]
) -> None:
    """Raises the ValueError that a served model would refuse one of these questions with."""
    sizes: dict[str, int] = {}
    for name, values in request.items():
        sizes |= dict(zip(declared[name].axes, values.shape[1:], strict=False))
        for size, measure in declared[name].measures.items():
            sizes[size] = max(sizes.get(size, 0), int(tf.reduce_max(measure(values))))
    limits.require(bounds, **sizes)


def _within(name: str) -> Rule:
    """Places along the second axis of another input."""
    return Rule(
        f"be a place in {name}",
        lambda places, request: (
            (places >= 0) & (places < tf.maximum(tf.shape(request[name])[1], 1))
        ),
    )


def _distinct(labels: tf.Tensor) -> tf.Tensor:
    return tf.size(tf.unique(tf.reshape(labels, [-1])).y)[None]
