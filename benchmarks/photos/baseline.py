"""The same three vision models with no state machine: a ranking of each question's likely answers.

The candidates are the options of an "or"; the values of the property or the category that is asked
for; or the surest names and the answers of training questions that open alike. A linear model,
trained on the calibration's questions, weighs how usual each is against what the vision models say
of it. A count is that of DETR's boxes, or of OWL-ViT's.
"""

import collections
import re
from collections.abc import Iterator, Sequence

import numpy as np
import scipy.optimize
import scipy.special

from alignnet_io.scenes.ontology import normalize
from alignnet_vision.regions import Regions
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos.learning.lessons import Photo

_OPENING_WORDS, _CANDIDATES, _PENALTY = 3, 40, 1.0
_DETR_SURE, _OWL_SURE = 0.9, -1.5  # A probability and a logit, from which a box is counted.
_YES_OR_NO = "(is|are|do|does|did|was|were|can|could|has|have|would) "
_ABSENT = "(is|are) there|(do|can) you see"
_PROPERTIES = {
    **{r"\bcolou?r\b": "color", "material|made (of|from)$": "material", "doing$": "activity"},
    **{name: name for name in ("shape", "pattern", "weather")},
}


class _View:
    """What the vision models say of every built-in label in one photo."""

    def __init__(self, regions: Regions) -> None:
        alphabet = alphabets.built_in()
        labels = alphabet.names.concatenate(alphabet.attributes)
        self.owl, self.region, self.image = (x.numpy() for x in regions.score(labels))
        self.region, self.image = (
            (x - x.mean(axis=1, keepdims=True)) / 5 for x in (self.region, self.image)
        )
        detr = regions.classes.numpy() @ alphabet.classes.T
        self.detr = np.pad(detr, [(0, 0), (0, len(alphabet.attributes.words))])
        self.middles = (regions.boxes.numpy()[:, :2] + regions.boxes.numpy()[:, 2:]) / 2

    def of_photo(self, label: int) -> list[float]:
        """How well a label fits anything."""
        return [self.owl[:, label].max() / 3 + 1, self.image[0, label], self.detr[:, label].max()]


class Baseline:
    """Learns from photos with their answered questions."""

    def __init__(self, photos: Sequence[Photo]) -> None:
        alphabet = alphabets.built_in()
        self._names = len(alphabet.names.words)
        words = alphabet.names.words + alphabet.attributes.words
        self._labels = {word: place for place, word in reversed(list(enumerate(words)))}
        for concept in alphabets.thesaurus().concepts:
            if concept.kind != "relation" and concept.words[0] in self._labels:
                self._labels = (
                    dict.fromkeys(concept.words, self._labels[concept.words[0]]) | self._labels
                )
        self._kinds: dict[int, dict[str, None]] = collections.defaultdict(dict)
        for word in words:
            for kind in ("name", "attribute"):
                for broader in alphabets.thesaurus().implied(kind, word):
                    self._kinds[broader][word] = None
        self._seen: dict[tuple, collections.Counter] = collections.defaultdict(collections.Counter)
        for question in (question for photo in photos for question in photo.questions):
            for opening in _openings(question.text):
                self._seen[opening][question.answer] += 1
        self._weights = self._fit(photos)

    def answers(self, regions: Regions, questions: Sequence[str]) -> list[str]:
        """The likeliest for each."""
        view, found = _View(regions), []
        for question in questions:
            candidates, features = self._candidates(view, question)
            ranked = candidates[np.argmax(features @ self._weights)]
            is_count = normalize(question).startswith("how many")
            found.append(self._count(view, question) if is_count else ranked)
        return found

    def _fit(self, photos: Sequence[Photo]) -> np.ndarray:
        rows, right = [], []
        for regions, questions, _ in photos:
            view = _View(regions)
            for question in questions:
                candidates, features = self._candidates(view, question.text, question.answer)
                if question.answer in candidates:
                    rows.append(
                        np.pad(
                            features,
                            [(0, 2 * _CANDIDATES - len(features)), (0, 0)],
                            constant_values=np.nan,
                        )
                    )
                    right.append(features[candidates.index(question.answer)])
        is_real, table, wanted = (
            ~np.isnan(np.stack(rows)[:, :, 0]),
            np.nan_to_num(rows),
            np.sum(right, 0),
        )

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logits = np.where(is_real, table @ weights, -np.inf)
            expected = np.einsum("qc,qcf->f", scipy.special.softmax(logits, axis=1), table)
            total = scipy.special.logsumexp(logits, axis=1).sum() - wanted @ weights
            return total + _PENALTY * weights @ weights, expected - wanted + 2 * _PENALTY * weights

        return scipy.optimize.minimize(loss, np.zeros(len(wanted)), jac=True, method="L-BFGS-B").x

    def _candidates(
        self, view: _View, question: str, own: str | None = None
    ) -> tuple[list[str], np.ndarray]:
        """A question's, with their features. In training, its `own` answer is not counted."""
        text, said = normalize(question), list(self._said(question))
        counts = [
            self._seen.get(x, collections.Counter()) - collections.Counter([own])
            for x in _openings(question)
        ]
        shares = [{a: n / (c.total() + 3) for a, n in c.most_common(_CANDIDATES)} for c in counts]
        usual = collections.Counter[str]()
        for length, share in enumerate(reversed(shares)):
            usual.update({answer: 4**length * p for answer, p in share.items()})
        candidates = [answer for answer, _ in usual.most_common(_CANDIDATES)]
        if " or " in text and not re.match(_ABSENT, text):
            candidates = (
                [word for word, _ in said]
                + re.findall(r"\b(left|right|top|bottom)\b", text)
                + ["yes", "no"]
            )
        elif re.match(_YES_OR_NO, text):
            candidates = ["yes", "no"]
        else:
            seen = np.argsort(-view.owl[:, : self._names].max(axis=0))[: _CANDIDATES // 2]
            candidates += [alphabets.built_in().names.words[label] for label in seen]
            fitting = sorted(self._fitting(text), key=lambda x: -view.image[0, self._labels[x]])
            candidates = [x for x in fitting or candidates if x not in dict(said)] or candidates
        candidates = list(dict.fromkeys(candidates))[: 2 * _CANDIDATES]
        names = [label for _, label in said if label < self._names]
        box = int(view.owl[:, names[-1 if " s " in text else 0]].argmax()) if names else 0
        rows = [
            self._features(view, text, answer, usual[answer], said, box) for answer in candidates
        ]
        return candidates, np.array(rows)

    def _fitting(self, text: str) -> list[str]:
        """The values of the property that a question asks for, or the kinds of its category."""
        thesaurus, alphabet = alphabets.thesaurus(), alphabets.built_in()
        for pattern, name in _PROPERTIES.items():
            if re.search(pattern, text):
                words = alphabet.attributes.words
                return [x for x in dict.fromkeys(words) if name in thesaurus.types("attribute", x)]
        asked = re.match(r"who|(?:what|which)(?: \w+ of| is the)? (\w+)", text)
        word = (asked[1] or "person") if asked else ""
        senses = thesaurus.senses.get(("name", word), thesaurus.senses.get(("name", word[:-1]), ()))
        return list(self._kinds.get(senses[0], ())) if senses else []

    def _features(
        self,
        view: _View,
        text: str,
        answer: str,
        usual: float,
        said: list[tuple[str, int]],
        box: int,
    ) -> np.ndarray:
        """`box` is that of the question's first noun. Each kind of answer has its own part."""
        label, parts = self._labels.get(answer, -1), np.zeros([5, 8])
        names, values = (
            [x for _, x in said if (x < self._names) == is_name] for is_name in (True, False)
        )

        def at_box(label: int) -> list[float]:
            return [(x[box, label] - x[:, label].mean()) for x in (view.owl, view.region)]

        is_option = bool(
            re.search(
                rf"{re.escape(answer)}( \w+)? or |or (\w+ ){{0,3}}{re.escape(answer)}\b", text
            )
        )
        if answer == "yes":
            pooled = np.max if " or " in text else np.min
            there = pooled([view.of_photo(x) for x in names], axis=0) if names else np.zeros(3)
            holds = np.min([at_box(x) for x in values], axis=0) if values else np.zeros(2)
            sign = -1 if re.search(r"\bno\b", text) else 1
            parts[int(bool(re.match(_ABSENT, text)))] = (
                sign * np.r_[1, there, holds, len(names), len(values)]
            )
        elif answer in ("left", "right", "top", "bottom"):
            offset = view.middles[box, int(answer in ("top", "bottom"))] - 0.5
            parts[2, :2] = 1, 10 * offset * (1 if answer in ("right", "bottom") else -1)
        elif label >= 0:
            is_said = answer in text
            parts[3 + (label < self._names), :7] = 1, *view.of_photo(label), *at_box(label), is_said
        return np.r_[np.log(usual + 0.01), is_option, parts.ravel()]

    def _count(self, view: _View, question: str) -> str:
        label = next((x for _, x in self._said(question) if x < self._names), None)
        if label is None:
            return "2"
        by_detr = (view.detr[:, label] > _DETR_SURE).sum()
        return str(by_detr or max(1, (view.owl[:, label] > _OWL_SURE).sum()))

    def _said(self, question: str) -> Iterator[tuple[str, int]]:
        """The labels in a question, in order. One of two words comes before either word."""
        words = normalize(question).split()
        while words:
            for length in (2, 1):
                phrase = " ".join(words[:length])
                label = self._labels.get(
                    phrase,
                    self._labels.get(
                        re.sub("e?s$", "", phrase), self._labels.get(phrase.removesuffix("s"))
                    ),
                )
                if label is not None and phrase not in (
                    "picture",
                    "photo",
                    "image",
                    "on",
                    "color",
                    "can",
                ):
                    yield phrase, label
                    break
            words = words[length:]


def _openings(question: str) -> list[tuple[str, ...]]:
    """The longest first."""
    return [tuple(normalize(question).split()[:n]) for n in range(_OPENING_WORDS, -1, -1)]
