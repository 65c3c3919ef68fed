"""Asks questions about scenes in turn, and keeps the answers balanced."""

from __future__ import annotations

import collections
import itertools
import random
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from alignnet_io.scenes import Program, Question, Scene

from ..programs import to_program
from .facts import Facts, Unsuitable
from .kinds import Kind
from .plain import Brief
from .witness import Witness
from .world import Weighted, World

_TRIES = 16  # At one brief.
_MAX_EXCESS = 1.2  # An answer is refused while it is this much more frequent than its topic's mean.
_NOISE = 8  # In questions. It keeps a question's place in a split from telling its answer.


class _Answered(NamedTuple):
    """A question that the scene answers. Open answers are balanced within a `topic`."""

    text: str
    program: Program
    answer: str
    topic: str


class Interviewer:
    """Asks the questions of one split."""

    def __init__(
        self,
        world: World,
        kinds: Sequence[Kind],
        *,
        test_wordings: float = 0.0,
        unspoken: Collection[str] = (),
        accepts: Callable[[Program], bool] = lambda program: True,
    ) -> None:
        """Starts with no answer given.

        Args:
            world: The words of the scenes.
            kinds: What to ask.
            test_wordings: The share of questions that take the wordings marked "^".
            unspoken: Categories that are never called by their own name.
            accepts: Whether a question with some program may be asked.
        """
        self._world, self._unspoken, self._accepts = world, unspoken, accepts
        self._test_wordings = test_wordings
        self._kinds = Weighted((kind, kind.share) for kind in kinds)
        self._depths = {kind: Weighted(kind.depths.items()) for kind in kinds}
        self._given: dict[object, collections.Counter[str]]
        self._given = collections.defaultdict(collections.Counter)

    def ask(self, scene: Scene, rng: random.Random, count: int) -> Iterator[Question]:
        """Up to `count` questions, with distinct programs."""
        facts = Facts(self._world, scene)
        asked: set[Program] = set()
        for _ in range(count):
            kind = self._kinds.draw(rng)
            if found := self._ask_one(kind, facts, rng, asked):
                key, types = f"{scene.id}_{len(asked)}", (kind.structural_type, kind.semantic_type)
                asked.add(found.program)
                yield Question(key, scene.id, found.text, found.answer, *types, found.program)

    def _ask_one(
        self, kind: Kind, facts: Facts, rng: random.Random, asked: set[Program]
    ) -> _Answered | None:
        depths = self._depths[kind].draw(rng)
        given = self._given[kind, depths]
        wanted = min(kind.answers, key=lambda x: given[x] + _NOISE * rng.random(), default="")
        is_test = rng.random() < self._test_wordings
        dice = collections.defaultdict[str, float](rng.random)
        brief = Brief(kind, depths, kind.answers.get(wanted, 0.0), is_test, dice)
        for _ in range(_TRIES):
            try:
                found = self._try(facts, brief, rng)
            except Unsuitable:
                continue
            if found.program in asked:
                continue
            if wanted and _among(found.answer, list(kind.answers)) == wanted:
                given[wanted] += wanted in ("yes", "no")  # A scene decides which counts can be had.
                return found
            if not wanted and _admit(self._given[kind, found.topic], found.answer):
                return found
        return None

    def _try(self, facts: Facts, brief: Brief, rng: random.Random) -> _Answered:
        witness = Witness(facts, brief, rng, self._unspoken)
        asked = brief.kind.family(witness)
        parse = asked.to_parse()
        if parse.argument not in ("", "name"):  # The scene may have another word for it.
            parse = parse._replace(argument=witness.topic)
        pairs = zip(asked.nodes(), parse.instructions, strict=True)
        program, _ = to_program(parse, [node.label or parse.label(item) for node, item in pairs])
        if _is_idle(program) or not self._accepts(program):
            raise Unsuitable
        try:
            answer, program = facts.executor.run(program)
        except ValueError:  # It has no single answer on this scene.
            raise Unsuitable from None
        topic = "|".join(sorted(program[-1].argument.split("|")))
        if topic == "name":
            topic = facts.world.name[answer].category
        return _Answered(parse.text, program, answer, topic)


def _is_idle(program: Program) -> bool:
    """Whether it asks if there is anything at all, or asks twice for things of one name."""
    operations = [step.operation for step in program]
    names = [b.argument for a, b in itertools.pairwise(program) if a.operation == "scene"]
    is_repeated = operations.count("exist") == 2 and len(set(names)) == 1
    return is_repeated or operations == ["scene", "exist"]


def _among(answer: str, answers: Sequence[str]) -> str:
    """The one of a kind's answers that stands for `answer`."""
    return answer if answer in answers else answers[-1]


def _admit(counts: collections.Counter[str], answer: str) -> bool:
    """Counts an open answer, unless it has been too frequent."""
    if not answer or (counts and counts[answer] > _MAX_EXCESS * counts.total() / len(counts) + 3):
        return False
    counts[answer] += 1
    return True
