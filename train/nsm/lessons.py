"""The grammar's questions as lessons for the published machine: each with a scene and a route."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import nsm_keras as nsm
from alignnet_io.scenes import Scene
from alignnet_io.scenes.parses import ROOT_ROLES, Instruction, Parse
from nsm_keras.data.plans import Leg, Route
from nsm_keras.trace import UNKNOWN
from tfds_builders.gqa_style.staging import dressing, scenes
from tfds_builders.gqa_style.staging.meaning import EverydayExecutor
from tfds_builders.grammar import sampling
from tfds_builders.grammar.programs import FILTERS, RELATIONS

_MOST_LEGS, _MOST_WORDS = 7, 26
_TRIES, _COMPARING_TRIES = 6, 40  # Scenes for one question. Few have two things that are unique.
_ANSWERED = ("exist", "verify", "query", "choose", "same", "different", "common")
# One unit of attention cannot count, or go through all objects. The machine learns to say so.
_REFUSED = (
    *("count", "count_values", "more", "fewer", "as_many", "at_least", "at_most", "surplus"),
    *("choose_more", "choose_fewer", "commonest", "rarest", "unknown"),
)
_OF_ALL = ("all", "uniform", "varied")
_PLACES = ("on", "in", "at", "on top of", "inside", "sitting on")
_REFUSED_SHARE = 0.06  # Of those questions.
_REVISED = {"same": 0.8, "different": 0.8, "where": 0.4}  # The share of each that is taken.
_PLAIN_SHARE = 0.6  # Of the questions without a relation, which are the easiest.
_CONVERSE = {"sources": "targets", "targets": "sources"}


class NoRoute(ValueError):
    """One walk cannot visit all that the question describes."""


class _Stop(NamedTuple):
    """A leg before there is a scene: its kind, its instructions, and a relation's operation."""

    kind: str
    places: Sequence[int]
    operation: str = ""


def generate(rng: random.Random) -> Iterator[nsm.Example]:
    """Endless lessons. A yes-or-no question comes twice, once with each answer."""
    last = Scene()
    for parse in sampling.draw(rng, blocks_share=0.02):
        if len(parse.words) > _MOST_WORDS:
            continue
        if parse.readout in _REFUSED and rng.random() < _REFUSED_SHARE:
            yield nsm.Example(last, parse.text, UNKNOWN)
        try:
            stops, read = _stops(parse)
        except NoRoute:
            continue
        if all(stop.kind == "start" for stop in stops) and rng.random() > _PLAIN_SHARE:
            continue
        for scene, answer in _contrasting(parse, rng, _TRIES):
            last, facts = dressing.dressed(scene, parse, answer, rng)
            yield nsm.Example(last, parse.text, answer, _route(parse, stops, read, facts))


def revision(rng: random.Random) -> Iterator[nsm.Example]:
    """Endless lessons on comparing, on "where", on what only boxes say, and on what to refuse."""
    last = Scene()
    for parse in sampling.draw(rng, blocks_share=0.02):
        is_ranked = any(item.operation in ("rank", "between") for item in parse.instructions)
        if (is_ranked or parse.readout in _OF_ALL) and rng.random() < _REFUSED_SHARE / 2:
            yield nsm.Example(last, parse.text, UNKNOWN)
        share = _REVISED.get(parse.readout, float(dressing.relates_sides(parse)))
        if len(parse.words) > _MOST_WORDS or rng.random() >= share:
            continue
        try:
            staged = _as_a_relation(parse) if parse.readout == "where" else parse
            stops, read = _stops(staged)
        except NoRoute:
            continue
        tries = _COMPARING_TRIES if parse.readout in _REVISED else _TRIES
        for scene, answer in _contrasting(staged, rng, tries):
            last, facts = dressing.dressed(scene, staged, answer, rng, unstated=1.0)
            route = _route(staged, stops, read, facts)._replace(property=staged.argument)
            yield nsm.Example(_placed(last, rng), parse.text, answer, route)


def _as_a_relation(parse: Parse) -> Parse:
    """Reads "Where is the cat?" as "What is the cat where?", since "on" and "in" imply "where"."""
    roots, count = _children(parse, -1), len(parse.instructions)
    if "where" not in parse.words or len(roots) != 1:
        raise NoRoute
    words, items = (parse.words.index("where"),), list(parse.instructions)
    items[roots[0]] = items[roots[0]]._replace(parent=count, role="")
    items += [Instruction("targets", words, count + 1), Instruction("thing", (), role="first")]
    return Parse(parse.words, tuple(items), "query", "name")


def _placed(scene: Scene, rng: random.Random) -> Scene:
    """With a real relation for each "where"."""
    edges = [
        x._replace(name=rng.choice(_PLACES)) if x.name == "where" else x for x in scene.relations
    ]
    return Scene(scene.objects, edges)


def _contrasting(parse: Parse, rng: random.Random, tries: int) -> list[tuple[Scene, str]]:
    """One scene with its answer; or else one for "yes" and one for "no"; or none."""
    found: dict[str, Scene] = {}
    for scene, question in scenes.stagings(parse, rng, tries):
        found.setdefault(str(question.answer), scene)
        if found.keys() not in ({"yes"}, {"no"}):
            return [(scene, answer) for answer, scene in found.items()]
    return []


def _stops(parse: Parse) -> tuple[list[_Stop], list[int]]:
    """The legs of a question's walk, and the instructions that its readout tests."""
    if parse.readout not in _ANSWERED:
        raise NoRoute
    first, second, options, tests = (_children(parse, -1, role) for role in ROOT_ROLES)
    if parse.instructions[first[0]].operation == "either" and not first[1:]:
        first = _children(parse, first[0])
        if any(parse.instructions[x].role != "alternative" for x in first):
            raise NoRoute
    links = [x for x in (*tests, *options[:1]) if parse.instructions[x].operation in RELATIONS]
    read = [x for x in (*tests, *options) if x not in links or second]
    if links[1:] or (links and first[1:]) or any(_children(parse, x) for x in read):
        raise NoRoute
    if not links:
        stops = [stop for root in (*second, *first[::-1]) for stop in _walk(parse, root)]
    else:
        others = second or _children(parse, links[0])
        if len(others) != 1:
            raise NoRoute
        stops = _joined(parse, first[0], links[0], others[0])
    if not 0 < len(stops) <= _MOST_LEGS:
        raise NoRoute
    return stops, read


def _joined(parse: Parse, subject: int, link: int, other: int) -> list[_Stop]:
    """A walk along a relation that is asked about, towards the end that has no clause."""
    operation = parse.instructions[link].operation
    for start, goal, way in ((other, subject, operation), (subject, other, _CONVERSE[operation])):
        words, clauses = _parts(parse, goal)
        if not clauses:
            narrowing = [_Stop("narrow", words)] if words else []
            return [*_walk(parse, start), _Stop("relate", [link], way), *narrowing]
    raise NoRoute


def _walk(parse: Parse, place: int) -> list[_Stop]:
    """The legs that end on a noun phrase's objects."""
    words, clauses = _parts(parse, place)
    if not clauses:
        return [_Stop("start", words or [place])]
    landmarks = _children(parse, clauses[0])
    if clauses[1:] or len(landmarks) != 1:
        raise NoRoute
    relating = _Stop("relate", clauses, parse.instructions[clauses[0]].operation)
    return [*_walk(parse, landmarks[0]), relating, *[_Stop("narrow", words)] * bool(words)]


def _parts(parse: Parse, place: int) -> tuple[list[int], list[int]]:
    """A noun phrase's names and attributes, and its relations."""
    words, clauses, children = [], [], _children(parse, place)
    if parse.instructions[place].operation not in (*FILTERS, "thing"):
        raise NoRoute
    for part in (place, *children):
        item = parse.instructions[part]
        if item.operation in RELATIONS:
            clauses.append(part)
        elif part != place and (
            item.operation not in FILTERS or item.role or _children(parse, part)
        ):
            raise NoRoute
        elif item.operation in FILTERS:
            words.append(part)
    return words, clauses


def _children(parse: Parse, parent: int, role: str | None = None) -> list[int]:
    items = enumerate(parse.instructions)
    return [i for i, item in items if item.parent == parent and role in (None, item.role)]


def _route(parse: Parse, stops: Sequence[_Stop], read: Sequence[int], scene: Scene) -> Route:
    """The legs, with their words and their objects. A machine reads no pauses."""
    places = list(itertools.accumulate((word != "," for word in parse.words), initial=0))

    def words(instructions: Sequence[int]) -> tuple[int, ...]:
        return tuple(places[word] for x in instructions for word in parse.instructions[x].words)

    executor, legs = EverydayExecutor(scene), []
    objects = executor.everything
    for kind, instructions, operation in stops:
        objects = executor.everything if kind == "start" else objects
        for item in map(parse.instructions.__getitem__, instructions):
            if item.operation != "thing":
                found = getattr(executor, operation or "filter")(objects, parse.label(item))
                objects = objects - found if item.negated else found
        legs.append(Leg(kind, words(instructions), tuple(objects)))
    return Route(legs, words(read), places[-1])
