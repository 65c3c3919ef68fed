"""What some questions ask about, and so what must be found in a video and looked at."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import tensorflow as tf

from alignnet_io.scenes.thesaurus import Thesaurus
from alignnet_vision.towers import detr
from nsm_keras.data.requests import as_bytes
from nsm_keras.photos import colors
from nsm_keras.tree.language.lexicon import ATTRIBUTE, NAME
from nsm_keras.tree.language.trees import CANDIDATES
from nsm_keras.tree.machine import boxes
from nsm_keras.tree.model import TreeStateMachine

_PARTS = ("clothing", "body part", "accessory", "bag")  # These go with their owner, untracked.
_OF_PROPERTIES = ("query", "same", "different", "uniform", "varied", "count_values", "commonest")
_PLAIN_TO_SEE = ("", "name", "color", "side", "level")  # The properties that need no model.


@dataclasses.dataclass(frozen=True)
class Interests:
    """The words of some questions, as a thesaurus usually spells them.

    Attributes:
        names: Their nouns.
        attributes: Their attributes, but for motions, places and basic colours.
        asks_for_a_property: Whether one asks for a material, a shape or their like.
    """

    names: Sequence[str]
    attributes: Sequence[str]
    asks_for_a_property: bool
    thesaurus: Thesaurus = dataclasses.field(repr=False)

    @classmethod
    def of(cls, model: TreeStateMachine, questions: Sequence[str]) -> Self:
        """Reads the questions."""
        trees = model.read(tf.constant(as_bytes(questions)))[1]
        is_likeliest = trees.tree % CANDIDATES == 0

        def words(is_wanted: tf.Tensor, kind: int) -> list[str]:
            phrases = trees.phrase[is_wanted & is_likeliest]
            usual = model.lexicon.usual_words(phrases, tf.fill(tf.shape(phrases), kind))
            return list(dict.fromkeys(word.decode() for word in usual.numpy()))

        said = words(trees.does("attribute") & trees.has(""), ATTRIBUTE)
        attributes = [word for word in said if word not in (*colors.BASIC, *boxes.ATTRIBUTES)]
        asked = [
            *trees.readout_argument[::CANDIDATES][trees.reads(*_OF_PROPERTIES)[::CANDIDATES]],
            *trees.argument[trees.does("same", "different") & is_likeliest],
        ]
        asks = any(name.numpy().decode() not in _PLAIN_TO_SEE for name in asked)
        return cls(words(trees.does("name"), NAME), attributes, asks, model.lexicon.thesaurus)

    @property
    def find(self) -> list[str] | None:
        """What `alignnet_vision.detect` should look for; or None, if no noun says."""
        tracked = [name for name in self.names if not self.is_part(name)]
        found = [word for name in tracked for word in self._classes(name) or [name]]
        return list(dict.fromkeys(found)) or (["person"] if self.names else None)

    @property
    def need_a_look(self) -> bool:
        """Whether they ask for more than a track's class, colour and motion tell."""
        is_narrower = any(map(self.asks_for_a_kind_of, self.find or ()))
        has_parts = any(map(self.is_part, self.names))
        return self.asks_for_a_property or bool(self.attributes) or is_narrower or has_parts

    def is_a(self, name: str, kind: str) -> bool:
        """Whether whatever has a name is of a kind, as a woman is a person."""
        senses = self.thesaurus.senses.get(("name", kind), ())
        return name == kind or not set(senses).isdisjoint(self.thesaurus.implied("name", name))

    def is_part(self, name: str) -> bool:
        """Whether a name is that of something worn or carried, and is asked about."""
        is_asked = any(self.is_a(name, asked) for asked in self.names)
        return is_asked and any(self.is_a(name, part) for part in _PARTS)

    def asks_for_a_kind_of(self, name: str) -> bool:
        """Whether a noun is narrower than a track's name."""
        return any(self.is_a(asked, name) and not self.is_a(name, asked) for asked in self.names)

    def _classes(self, name: str) -> list[str]:
        """DETR's classes that a name is, stands for, or is a kind of."""
        if known := detr.class_called(name):
            return [known]
        narrower = [known for known in detr.CLASSES if self.is_a(known, name)]
        return narrower or [known for known in detr.CLASSES if self.is_a(name, known)]
