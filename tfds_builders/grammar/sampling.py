"""Draws whole questions, and keeps some wordings and constructions apart for testing."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator

from alignnet_io.scenes.parses import Instruction, Parse

from . import wordings
from .drafts import Asked, Phrase
from .families import (
    amounts,
    casual,
    choices,
    counts,
    existence,
    labels,
    quantifiers,
    unknown,
    yes_no,
)
from .phrases import Speaker
from .time import questions as time_questions
from .time.narrator import Narrator, mark_events

MAX_WORDS = 56
# Among the questions that the shipped reader learns from.
TIME_SHARE, CASUAL_SHARE = 0.35, 0.12
_DROPPED = ("the", "a", "of", "is", "are", "that", "to", "there", "do", "does")
_SLIP_SHARE = 0.06  # The share with a word too many or too few.
# Each family's weight among everyday questions, and among those about blocks.
_FAMILIES: dict[Callable[[Speaker], Asked], tuple[float, float]] = {
    labels.property_of: (11, 24),
    labels.subject: (11, 2),
    labels.owner: (0.4, 0),
    labels.target: (7, 0.5),
    labels.name_of: (4, 1),
    labels.where: (2, 0.3),
    labels.side: (1.5, 0.2),
    labels.setting: (0.7, 0),
    choices.choose_attribute: (5.5, 2),
    choices.choose_name: (4.5, 1),
    choices.choose_landmark: (0.9, 0.2),
    choices.choose_one: (0.3, 0.4),
    choices.choose_position: (1.7, 0.2),
    choices.choose_relation: (2.2, 0.6),
    choices.choose_clause: (1.5, 0.5),
    choices.choose_extreme: (1, 1),
    counts.count: (4, 22),
    counts.tally: (0.9, 4),
    labels.common: (0.5, 0.3),
    unknown.unanswerable: (2.5, 0),
    existence.exist: (9, 12),
    existence.exist_two: (6.5, 0.5),
    yes_no.verify: (17, 7),
    yes_no.verify_all: (1.6, 4),
    yes_no.verify_two: (0.3, 0.1),
    quantifiers.exception: (0.6, 0.4),
    quantifiers.only: (0.5, 0.2),
    quantifiers.everything: (0.5, 0.3),
    unknown.too_intricate: (1.6, 0.4),
    yes_no.compare: (4.5, 14),
    amounts.compare_counts: (1, 7.5),
    amounts.compare_with_few: (0.5, 0.2),
    amounts.compare_with_number: (3.2, 3),
}


def draw(
    rng: random.Random,
    *,
    held_out: bool = False,
    blocks_share: float = 0.3,
    time_share: float = 0,
    casual_share: float = 0,
) -> Iterator[Parse]:
    """Yields questions without end.

    Args:
        rng: The source of every choice.
        held_out: Whether each has a held-out wording or construction. Otherwise none has.
        blocks_share: The share of questions about a table of toy blocks.
        time_share: The share of questions about a scene with time.
        casual_share: The share of casual questions about a photo, which is taken first.
    """
    families = list(_FAMILIES)
    weights = list(zip(*_FAMILIES.values(), strict=True))
    while True:
        s: Speaker
        if casual_share and rng.random() < casual_share:
            s = casual.Chatter(rng)
            asked = _as_typed(s, casual.draw(s))
        else:
            is_timed = bool(time_share) and rng.random() < time_share
            s = (Narrator if is_timed else Speaker)(rng, blocks=rng.random() < blocks_share)
            family = families[s.index(weights[s.blocks])]
            asked = _as_typed(
                s, time_questions.draw(s, family) if isinstance(s, Narrator) else family(s)
            )
        if time_share:
            mark_events(asked)
        if not 0 < len(asked.words) <= MAX_WORDS:
            continue
        parse = asked.to_parse()
        if (s.has_held_out_wording or bool(held_out_construction(parse))) == held_out:
            yield parse


def _as_typed(s: Speaker, asked: Asked) -> Asked:
    """A question with its preamble, and with what people add to one or leave out."""
    words = asked.words
    if not s.preamble and s.chance(0.03):
        words = s.say(*wordings.OPENERS) + words
    if s.chance(0.05):
        words += s.say(f"in {wordings.PICTURE}", f"in {wordings.PICTURE}", wordings.CLOSERS)
    words = s.preamble + words
    if asked.readout != "unknown" and s.chance(_SLIP_SHARE):
        words = _with_a_slip(s, words)
    if s.chance(0.2):  # Many people type no commas.
        words = [pair for pair in words if pair[0] != ","]
    return asked._replace(words=words)


def _with_a_slip(s: Speaker, words: Phrase) -> Phrase:
    """Puts in an aside, or leaves out a small word that the meaning does not rest on."""
    small = [i for i, (word, node) in enumerate(words) if node is None and word in _DROPPED]
    if small and s.chance(0.6):
        place = s.pick(small)
        return words[:place] + words[place + 1 :]
    place = s.rng.randint(1, max(1, len(words)))
    return words[:place] + s.say(wordings.ASIDES) + words[place:]


def held_out_construction(parse: Parse) -> str:
    """Names the held-out construction that a question has, or gives ""."""
    for item in parse.instructions:
        above = [ancestor.operation for ancestor in _ancestors(parse, item)]
        if item.operation == "same" and "same" in above:
            return "a likeness within a likeness"
        if item.operation == "targets" and "same" in above:
            return "a clause with a gap within a likeness"
        if item.operation == "rank" and parse.readout in amounts.READOUTS:
            return "a superlative within a comparison of counts"
        if item.negated and parse.readout == "where":
            return "a negation within a question of place"
        if item.operation == "between" and parse.readout in ("same", "different"):
            return "between, within a comparison"
        if above.count("sources") >= 5:
            return "a chain of five relations"
    return ""


def _ancestors(parse: Parse, item: Instruction) -> Iterator[Instruction]:
    while item.parent >= 0:
        item = parse.instructions[item.parent]
        yield item
