"""What an experiment is given, and what it returns."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from . import page_files
from .claims import Verdict
from .store import Store


@dataclasses.dataclass(frozen=True)
class Context:
    """What an experiment is given.

    Attributes:
        name: The experiment's.
        store: The models and scores.
        seeds: The value of --seeds.
        faithful: The value of --faithful.
        pictures: Collects the figures, by their paths, to be written with the page.
    """

    name: str
    store: Store
    seeds: int | None
    faithful: bool
    pictures: dict[str, Figure]

    def picture(self, figure: Figure) -> str:
        """Hands in the experiment's picture, and returns the Markdown that shows it."""
        path = page_files.picture(self.name)
        self.pictures[path] = figure
        return f"![{self.name}]({path})"


class Section(NamedTuple):
    """A heading, paragraphs of Markdown, and whether each claim of the paper held."""

    title: str
    parts: Sequence[str]
    claims: Mapping[str, Verdict]

    def markdown(self) -> str:
        """The whole section."""
        verdicts = [f"- {verdict.word()}: {claim}." for claim, verdict in self.claims.items()]
        return "\n\n".join(filter(None, [f"## {self.title}", *self.parts, "\n".join(verdicts)]))
