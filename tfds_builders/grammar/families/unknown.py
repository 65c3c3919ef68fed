"""Questions that the reader must not answer. None of their words is tied to a node."""

from __future__ import annotations

from .. import wordings as w
from ..drafts import FIRST, SECOND, Asked
from ..phrases import Speaker
from .labels import about_property


def too_intricate(s: Speaker) -> Asked:
    """Are there twice as many cups as plates? The graph would tell, but no parse says it."""
    a, b = s.the(FIRST, 0), s.the(FIRST, 0)
    c, d = (s.bare(FIRST, 0, plural=True).words for _ in range(2))
    p, q = (s.predicate(FIRST, s.shallow(0.3)) for _ in range(2))
    words = s.say(
        *w.TOO_INTRICATE,
        a=a.words,
        b=b.words,
        c=c,
        d=d,
        e=s.bare(FIRST, 0, plural=False).words,
        p=p,
        q=q,
        n="(two|two|three|three|four|five|six|ten|2|3|4|7|9|12)",
        x=about_property(s, s.property(), a),
        y=about_property(s, s.property(), b),
        plural=a.plural,
    )
    s.preamble = []
    return Asked([(word, None) for word, _ in words], "unknown")


def unanswerable(s: Speaker) -> Asked:
    """Why is the sky blue? Or words in no order."""
    a, b = s.the(FIRST, s.shallow(0.2)), s.a(SECOND, 0)
    told = s.predicate(FIRST, s.shallow(0.5))
    if s.chance(0.3):
        words = s.say("(what|is|how|the|of|) {a} {p} {b}", a=a.words, b=b.words, p=told)
        s.rng.shuffle(words)
        words = words[: s.rng.randint(1, 9)]
    elif s.chance(0.1):
        words = [(s.made_up_word(), None) for _ in range(s.rng.randint(1, 4))]
    else:
        words = s.say(*w.UNANSWERABLE, a=a.words, b=b.words, p=told, plural=a.plural)
    s.preamble = []
    return Asked([(word, None) for word, _ in words], "unknown")
