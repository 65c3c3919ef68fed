"""Training pairs for the matcher: related concepts of a thesaurus, in many spellings."""

import collections
import random
import string
from collections.abc import Hashable, Iterator, Set
from typing import NamedTuple

import numpy as np

from alignnet_io.scenes.thesaurus import KINDS, Thesaurus

TEXTS = 72  # The phrases of a batch, and its labels.
_FAMILIES = 8  # The concepts whose relatives they are.
_HIDDEN_SHARE = 0.2  # Of texts that the lexicon is to treat as unknown.
# How likely a phrase holds of what has a more general label: a "man" of a "person", "light blue"
# of "blue", "sitting on" of "on".
_OF_GENERAL_LABEL = {"name": 0.1, "attribute": 0.25, "relation": 0.25}
# How likely "cereal box" holds of a "box", and of a "shoe box".
_OF_BARE_LABEL, _OF_OTHER_COMPOUND = 0.55, 0.05
_OF_GENERAL_COMPOUND = 0.2  # What is left of that chance for a "man" of a "sales person".


class _Text(NamedTuple):
    """A word of the thesaurus, or a made-up one, as it is written and of which kind it is said.

    The last three fields are sets of concepts, as in `Meanings`.
    """

    kind: str
    modifier: str
    written: str
    said_as: str
    senses: Set[Hashable]
    implied: Set[Hashable]
    reverse: Set[Hashable]


class MatchingBatches:
    """Draws batches of phrases and labels, with how well each phrase describes each label."""

    def __init__(self, thesaurus: Thesaurus, rng: random.Random) -> None:
        self._thesaurus, self._rng = thesaurus, rng
        self._children = collections.defaultdict(list)
        self._by_kind = collections.defaultdict(list)
        for place, concept in enumerate(thesaurus.concepts):
            self._by_kind[concept.kind].append(place)
            for parent in (*concept.parents, *concept.types):
                self._children[parent].append(place)
        single = [(kind, word) for kind, word in thesaurus.senses if " " not in word]
        self._nouns = [word for kind, word in single if kind == "name"]
        self._participles = [word for _, word in single if word.endswith("ing")] or self._nouns

    def __iter__(self) -> Iterator[dict[str, np.ndarray]]:
        """Yields "phrases" and "labels" with their "kinds" and "hidden", and the "targets"."""
        while True:
            phrases: list[_Text] = []
            labels: list[_Text] = []
            for _ in range(_FAMILIES):
                family, modifiers = self._family()
                for texts, is_phrase in ((phrases, True), (labels, False)):
                    drawn = self._rng.choices(family, k=TEXTS // _FAMILIES)
                    texts += [self._written(*entry, modifiers, is_phrase) for entry in drawn]
                first, *rest = labels[-1].written.split()
                if first.endswith("ing") if labels[-1].kind == "relation" else rest:
                    phrases[-1] = self._text("attribute", first, "", first, "attribute")
            batch = {"targets": self._targets(phrases, labels)}
            for name, texts in (("phrase", phrases), ("label", labels)):
                batch[f"{name}s"] = np.array([text.written for text in texts], object)
                batch[f"{name}_kinds"] = np.array([KINDS.index(t.said_as) for t in texts], np.int32)
                hidden = [self._rng.random() < _HIDDEN_SHARE for _ in texts]
                batch[f"{name}_hidden"] = np.array(hidden)
            yield batch

    def _family(self) -> tuple[list[tuple[str, str]], list[str]]:
        """A concept's words, some of its relatives' words, and two modifiers for them."""
        rng, concepts = self._rng, self._thesaurus.concepts
        kind = rng.choice([kind for kind in (*KINDS, "name") if self._by_kind[kind]])
        place = rng.choice(self._by_kind[kind])
        if kind == "relation" and rng.random() < 0.5:  # Prepositions are few, and the most used.
            place = rng.choice(sorted(self._thesaurus.ancestors[place]))
        concept = concepts[place]
        siblings = [
            c for parent in (*concept.parents, *concept.types) for c in self._children[parent]
        ]
        converses = [c for a in self._thesaurus.ancestors[place] for c in concepts[a].converses]
        places = [place] * 3
        for group in (sorted(self._thesaurus.ancestors[place]), self._children[place], converses):
            places += rng.sample(group, min(2, len(group)))
        places += rng.sample(siblings, min(3, len(siblings)))
        family = [(concepts[p].kind, rng.choice(concepts[p].words)) for p in places]
        namesakes = [(other, word) for other in KINDS for _, word in family[:1] if other != kind]
        family += [entry for entry in namesakes if entry in self._thesaurus.senses]
        if rng.random() < 0.25:
            family += [
                (kind, "".join(rng.choices(string.ascii_lowercase, k=rng.randint(5, 9))))
            ] * 3
        return family, rng.choices(self._participles if kind == "relation" else self._nouns, k=2)

    def _written(self, kind: str, word: str, modifiers: list[str], is_phrase: bool) -> _Text:
        rng, written, modifier, said_as = self._rng, word, "", kind
        if rng.random() < 0.13 and (kind, f"{modifiers[0]} {word}") not in self._thesaurus.senses:
            modifier = rng.choice(modifiers)
        if kind == "name" and rng.random() < 0.2 and word[-1] not in "sxyh":
            written += "s"
        elif is_phrase and len(word) > 4 and " " not in word and rng.random() < 0.05:
            cut = rng.randrange(1, len(word) - 1)
            written = word[:cut] + rng.choice(("", word[cut] * 2)) + word[cut + 1 :]
        other = {"name": "attribute", "attribute": "name"}.get(kind, kind)
        if is_phrase and rng.random() < 0.05 and (other, word) not in self._thesaurus.senses:
            said_as = other
        return self._text(kind, word, modifier, f"{modifier} {written}".strip(), said_as)

    def _targets(self, phrases: list[_Text], labels: list[_Text]) -> np.ndarray:
        """[phrases, labels, 2] the chance that a phrase holds of a label, and of its converse."""
        return np.array([[_chances(x, y) for y in labels] for x in phrases], np.float32)

    def _text(self, kind: str, word: str, modifier: str, written: str, said_as: str) -> _Text:
        thesaurus, entry = self._thesaurus, (kind, word)
        senses = set(thesaurus.senses.get(entry, [entry]))
        implied = set(thesaurus.implied(*entry) or [entry])
        reverse = thesaurus.implied_in_reverse(*entry)
        return _Text(kind, modifier, written, said_as, senses, implied, reverse)


def _chances(phrase: _Text, label: _Text) -> tuple[float, float]:
    """The chance that a phrase holds of what has a label, and of what has its converse."""
    fit = 1.0
    if phrase.modifier and phrase.modifier != label.modifier:
        fit = _OF_OTHER_COMPOUND if label.modifier else _OF_BARE_LABEL
    in_reverse = 0.0 if phrase.senses.isdisjoint(label.reverse) else fit
    if not phrase.senses.isdisjoint(label.implied):
        return fit, in_reverse
    if phrase.kind == label.kind and not phrase.implied.isdisjoint(label.senses):
        narrowing = _OF_GENERAL_COMPOUND if label.modifier else fit
        return _OF_GENERAL_LABEL[phrase.kind] * narrowing, in_reverse
    return float(_leads(phrase, label)), in_reverse


def _leads(phrase: _Text, label: _Text) -> bool:
    """Whether an attribute starts a name or a relation: "sitting" holds of "sitting on"."""
    if phrase.kind != "attribute" or label.kind == "attribute":
        return False
    is_start = f"{label.written} ".startswith(f"{phrase.written} ")
    return is_start and (label.kind == "relation" or label.written != phrase.written)
