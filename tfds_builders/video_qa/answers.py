"""Answers a parse from what truly happens. It shares no code with any state machine."""

import numpy as np

from alignnet_io.scenes.history import spans_of
from alignnet_io.scenes.parses import Parse
from tfds_builders.video_qa.world import COLORS, SHAPES, Video


class MootError(Exception):
    """A question takes for granted what is not so, or is of a kind that is not answered here."""


def answer(parse: Parse, video: Video) -> str:
    """The true answer."""
    reading = _Reading(parse, video)
    roots = {x.role: i for i, x in enumerate(parse.instructions) if x.parent < 0}
    if len(roots) != sum(x.parent < 0 for x in parse.instructions) or "first" not in roots:
        raise MootError
    subjects, when = reading.noun(roots["first"])
    if "test" in roots:
        window = reading.window(roots["first"])
        passes, when = reading.event(roots["test"], window, sometimes=parse.readout != "verify")
        subjects = subjects & passes
    match parse.readout:
        case "count":
            return str(subjects.sum())
        case "exist" | "verify":
            return "yes" if subjects.any() else "no"
        case "occasions":
            return str(sum(len(spans_of(row)) for row in when[subjects]))
        case "query" if parse.argument in ("color", "shape"):
            return str((video.colors if parse.argument == "color" else video.shapes)[subjects][0])
    raise MootError


def with_new_ids(video: Video) -> Video:
    """The same, as it seems if whatever comes back into view is taken for a new object."""
    stays = [(i, *span) for i, row in enumerate(video.in_view) for span in spans_of(row)]
    owners, firsts, lasts = np.array(stays).T
    time = np.arange(video.in_view.shape[1])
    parted = Video(*(field[owners] for field in video))
    return parted._replace(in_view=(time >= firsts[:, None]) & (time <= lasts[:, None]))


class _Reading:
    """Each method takes the place of an instruction. Sets are [objects], and times [.., frames]."""

    def __init__(self, parse: Parse, video: Video) -> None:
        self._parse, self._items, self._video = parse, parse.instructions, video
        seen, time = video.in_view, np.arange(video.in_view.shape[1])
        entering = seen & ~np.roll(seen, 1, axis=1) & (time > 0)
        self._events = {
            "visible": seen,
            "entering": entering,
            "leaving": seen & ~np.roll(seen, -1, axis=1) & (time < time[-1]),
            "returning": entering & (time > seen.argmax(axis=1)[:, None]),
            "moving": seen & video.moving,
            "still": seen & ~video.moving,
        }
        self._time = time

    def noun(self, place: int, is_a_cue: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Its objects, and when its last event holds of each."""
        item, window, video = self._items[place], self.window(place), self._video
        word = self._parse.label(item).removesuffix("s")
        if item.negated or not (word in SHAPES or item.operation == "thing"):
            raise MootError
        when = video.in_view & window
        found = when.any(axis=1) & ((video.shapes == word) | (item.operation == "thing"))
        for child in self._children(place, "attribute", "sources", "targets", "same", "different"):
            if (label := self._parse.label(self._items[child])) in COLORS:
                found &= video.colors == label
            else:
                passes, when = self.event(child, window, is_a_cue or self._is_at_once(place))
                found &= passes
        for child in self._children(place, "rank"):
            found = self._ranked(child, found, when)
        if self._is_at_once(place):
            found &= when[:, when[found].sum(axis=0).argmax()]
        if item.definite and found.sum() != 1:
            raise MootError
        return found, when

    def event(
        self, place: int, window: np.ndarray, sometimes: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The objects that it holds of, and when. "Still" is so throughout, unless `sometimes`."""
        item = self._items[place]
        if item.argument not in self._events or item.negated:
            raise MootError
        window = self.window(place) if self._children(place, "time") else window
        when = self._events[item.argument] & window
        moves = (self._events["moving"] & window).any(axis=1)
        return when.any(axis=1) & ~(moves & (item.argument == "still" and not sometimes)), when

    def window(self, place: int) -> np.ndarray:
        """The frames that its times allow."""
        window = self._time >= 0
        for child in self._children(place, "time"):
            kind = self._items[child].argument
            if kind in ("start", "end"):
                window &= self._time == self._time[0 if kind == "start" else -1]
            elif kind in ("during", "before", "after"):
                [subject] = self._children(child, "name", "thing")
                found, when = self.noun(subject, is_a_cue=True)
                cue = when[found].any(axis=0)
                if len(spans_of(cue)) != 1:
                    raise MootError
                later = self._time > cue.argmax()
                window &= {"during": cue, "before": ~cue & ~later, "after": later}[kind]
            elif kind != "busiest":
                raise MootError
        return window

    def _ranked(self, rank: int, found: np.ndarray, when: np.ndarray) -> np.ndarray:
        order = self._items[rank].argument
        if order not in ("earliest", "latest") or found.sum() < 2:
            raise MootError
        times = (when if order == "earliest" else when[:, ::-1]).argmax(axis=1)
        return found & (times == times[found].min())

    def _is_at_once(self, place: int) -> bool:
        return any(self._items[i].argument == "busiest" for i in self._children(place, "time"))

    def _children(self, place: int, *operations: str) -> list[int]:
        items = enumerate(self._items)
        return [i for i, x in items if x.parent == place and x.operation in operations]
