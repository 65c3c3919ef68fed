"""Draws questions about a video from the grammar, and keeps those that are clear."""

import random
from collections.abc import Iterator

import numpy as np

from alignnet_io.scenes.parses import EVENTS, Parse
from tfds_builders.grammar.drafts import Node, Phrase, Slot, tied
from tfds_builders.grammar.nouns import Noun
from tfds_builders.grammar.time import questions
from tfds_builders.grammar.time.narrator import Narrator
from tfds_builders.video_qa.answers import MootError, answer, with_new_ids
from tfds_builders.video_qa.world import Video

KINDS = {
    "count": (questions.count, 4),
    "at once": (questions.at_once, 0.5),
    "exist": (questions.exist, 1),
    "verify": (questions.verify, 1.5),
    "attribute": (questions.describe, 1.5),
    "how often": (questions.occasions, 1.5),
}
_NEEDS_IDS = 0.6  # The share of questions whose answer is meant to change without lasting ids.
_TRIES = 60
_SLACK = 3  # No answer changes if any one object is so many frames early or late.


class _Asker(Narrator):
    """Speaks plainly, of the shapes and colours of one video."""

    def __init__(self, rng: random.Random, video: Video) -> None:
        self._video = video
        super().__init__(rng, blocks=True)

    def flourish(self, probability: float, name: str = "") -> bool:
        return probability > 0.3 and self.chance(probability)

    def kind_of_event(self) -> str:
        return self.weighted(entering=2, leaving=3, returning=4, moving=1, still=1)

    def kind_of_time(self) -> str:
        return self.weighted(start=3, end=3, during=2, before=2, after=2)

    def property(self) -> str:
        return self.pick(("color", "shape"))

    def labels(self, node: Node) -> Phrase:
        color = str(self.pick(list(self._video.colors))) * self.chance(0.4)
        return tied(color, Slot(node).node("attribute"))

    def _name(self, sort: str) -> str:
        return str(self.pick(list(self._video.shapes))) if self.chance(0.6) else "object"

    def _determiner(self, noun: Noun) -> Phrase:
        return self.say("the")


def ask(rng: random.Random, video: Video, count: int) -> Iterator[dict[str, str | bool]]:
    """So many distinct questions, each with its answer, its type and whether it needs ids."""
    forgetful, shifted, asked = with_new_ids(video), list(_shifted(video)), set[str]()
    while len(asked) < count:
        [kind] = rng.choices(list(KINDS), [weight for _, weight in KINDS.values()])
        wants_ids, unwanted = rng.random() < _NEEDS_IDS, rng.choice(("yes", "no"))
        for _ in range(_TRIES):
            s = _Asker(rng, video)
            parse = questions.in_its_tense(s, KINDS[kind][0](s)).to_parse()
            events = [x.argument for x in parse.instructions if x.argument in EVENTS]
            true = _answer(parse, video) if len(set(events)) == len(events) else None
            if true in (None, unwanted) or true in parse.words or parse.text in asked:
                continue
            needs_ids = _answer(parse, forgetful) != true
            is_wanted = needs_ids >= (wants_ids and true != "no") and (true != "0" or s.chance(0.3))
            if is_wanted and all(_answer(parse, other) == true for other in shifted):
                asked.add(parse.text)
                yield {
                    "question": parse.text,
                    "answer": str(true),
                    "type": kind,
                    "needs_ids": needs_ids,
                }
                break


def _answer(parse: Parse, video: Video) -> str | None:
    try:
        return answer(parse, video)
    except MootError:
        return None


def _shifted(video: Video) -> Iterator[Video]:
    """The video with each object in turn a little early, and a little late."""
    objects, frames = video.in_view.shape
    for one in range(objects):
        for shift in (-_SLACK, _SLACK):
            time = np.arange(frames) + shift * (np.arange(objects)[:, None] == one)
            in_view, moving = (
                np.take_along_axis(x, time.clip(0, frames - 1), axis=1)
                for x in (video.in_view, video.moving)
            )
            yield video._replace(in_view=in_view, moving=moving)
