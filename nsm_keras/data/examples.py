"""A question about a scene, with what there is to learn from it."""

from collections.abc import Iterable
from typing import NamedTuple

from alignnet_io.scenes import Program, Question, Scene
from nsm_keras.data.plans import Plan, Route


class Example(NamedTuple):
    """One question. Examples that hold the same `Scene` object share its storage.

    `program` is that of a `Question`, or the `Plan` for the `sets` machine that it comes to, or
    a `Route` for the published machine.
    """

    scene: Scene
    question: str
    answer: str | None = None
    program: Program | Plan | Route | None = None

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[Scene, Question]]) -> list["Example"]:
        """The examples for what `Pairs`, or a dataset's `read_split`, gives."""
        return [cls(scene, q.text, q.answer, q.program or None) for scene, q in pairs]
