"""GQA's official metrics (Hudson and Manning, 2019), gathered one question at a time."""

import collections
import dataclasses
from collections.abc import Collection, Sequence
from typing import Any

_BREAKDOWNS = ("structural_type", "semantic_type", "words", "steps")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Gold:
    """What the metrics need to know of one question. Only the first two fields are required.

    Attributes:
        is_balanced: Other questions count only as the entailments of balanced ones.
        entailed: The ids of the questions whose answers follow from this one's.
        group: GQA's `groups.global`.
        valid: The answers that the choices file accepts as valid; `plausible` likewise.
    """

    id: str
    answer: str
    structural_type: str | None = None
    semantic_type: str | None = None
    words: int | None = None
    steps: int | None = None
    is_balanced: bool = True
    entailed: Sequence[str] = ()
    group: str | None = None
    valid: Collection[str] | None = None
    plausible: Collection[str] | None = None


class Scorer:
    """Compares predictions with gold answers, as exact strings."""

    def __init__(self) -> None:
        self._tallies: dict[Any, list[int]] = collections.defaultdict(lambda: [0, 0])
        self._is_right: dict[str, bool] = {}
        self._entailed: list[Sequence[str]] = []
        # By None (all questions), by structural type, and by group.
        self._answers: dict[Any, collections.Counter[str]] = collections.defaultdict(
            collections.Counter
        )
        self._predictions: collections.Counter[tuple[str, str]] = collections.Counter()

    def add(self, gold: Gold, prediction: str) -> None:
        """Counts one question."""
        if gold.id in self._is_right:
            raise ValueError(f'Two questions have the id "{gold.id}".')
        right = self._is_right[gold.id] = prediction == gold.answer
        if not gold.is_balanced:
            return
        self._count("accuracy", right)
        self._answers[None][gold.answer] += 1
        for breakdown in _BREAKDOWNS:
            if (value := getattr(gold, breakdown)) not in (None, ""):
                self._count((breakdown, value), right)
        if gold.structural_type:
            self._count("open" if gold.structural_type == "query" else "binary", right)
            self._answers["type", gold.structural_type][gold.answer] += 1
        for name, accepted in (("validity", gold.valid), ("plausibility", gold.plausible)):
            if accepted is not None:
                self._count(name, prediction in accepted)
        if gold.group:
            self._answers["group", gold.group][gold.answer] += 1
            self._predictions[gold.group, prediction] += 1
        if right and (others := [other for other in gold.entailed if other != gold.id]):
            self._entailed.append(others)

    def _count(self, key: Any, right: bool) -> None:
        self._tallies[key][0] += right
        self._tallies[key][1] += 1

    def result(self) -> dict[str, Any]:
        """The figures as JSON values: fractions, or None where the questions do not give one.

        "most_common_answer" is the accuracy of always giving the commonest gold answer, of all
        the questions or of those of one structural type. "entailed_missing" counts the entailed
        questions that were never added, which consistency leaves out.
        """
        tallies = dict(self._tallies)
        result: dict[str, Any] = {
            name: tallies[name][0] / tallies[name][1] if name in tallies else None
            for name in ("accuracy", "open", "binary", "validity", "plausibility")
        }
        result["questions"] = self._answers[None].total()
        result["most_common_answer"] = _top_share(self._answers[None])
        result |= self._consistency()
        result["distribution"] = self._distribution()
        for breakdown in _BREAKDOWNS:
            rows = sorted((key[1], t) for key, t in tallies.items() if key[0] == breakdown)
            result[f"by_{breakdown}"] = {
                str(value): {"accuracy": right / total, "questions": total}
                for value, (right, total) in rows
            }
        for kind, row in result["by_structural_type"].items():
            row["most_common_answer"] = _top_share(self._answers["type", kind])
        return result

    def _consistency(self) -> dict[str, Any]:
        scores, missing = [], 0
        for others in self._entailed:
            known = [self._is_right[other] for other in others if other in self._is_right]
            missing += len(others) - len(known)
            if known:
                scores.append(sum(known) / len(known))
        consistency = sum(scores) / len(scores) if scores else None
        return {"consistency": consistency, "entailed_missing": missing}

    def _distribution(self) -> float | None:
        groups = {key[1]: gold for key, gold in self._answers.items() if key and key[0] == "group"}
        if not groups:
            return None
        weighted = sum(
            gold.total() * (self._predictions[group, answer] - count) ** 2 / count
            for group, gold in groups.items()
            for answer, count in gold.items()
        )
        return weighted / sum(gold.total() for gold in groups.values()) / 100


def _top_share(counts: collections.Counter[str]) -> float | None:
    return max(counts.values()) / counts.total() if counts else None
