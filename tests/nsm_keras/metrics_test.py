import pytest

import nsm_keras as nsm


def test_the_official_metrics_on_a_case_worked_by_hand():
    colors = {"structural_type": "query", "group": "color", "valid": {"red", "blue"}}
    rows = [
        (nsm.Gold(id="a", answer="red", entailed=["a", "d", "e", "gone"], **colors), "red"),
        (nsm.Gold(id="b", answer="red", entailed=["a"], plausible={"red"}, **colors), "cat"),
        (nsm.Gold(id="c", answer="blue", plausible={"red"}, **colors), "red"),
        (
            nsm.Gold(id="d", answer="yes", structural_type="verify", group="x", entailed=["a"]),
            "yes",
        ),
        (nsm.Gold(id="e", answer="no", structural_type="verify", is_balanced=False), "yes"),
    ]
    scorer = nsm.Scorer()
    for row in rows:
        scorer.add(*row)
    result = scorer.result()
    expected = {
        "questions": 4,
        "accuracy": 2 / 4,
        "most_common_answer": 2 / 4,
        "open": 1 / 3,
        "binary": 1,
        "validity": 2 / 3,
        "plausibility": 1 / 2,
        "consistency": (1 / 2 + 1) / 2,  # a entails d (right) and e (wrong); d entails a.
        "entailed_missing": 1,
        "distribution": (3 * (0 + 1) + 1 * 0) / 4 / 100,  # Only "blue" is off, by (0 - 1)² / 1.
    }
    assert {name: result[name] for name in expected} == pytest.approx(expected)
    assert result["by_structural_type"]["query"] == pytest.approx(
        {"accuracy": 1 / 3, "questions": 3, "most_common_answer": 2 / 3}
    )


def test_a_metric_without_data_is_none_and_an_id_counts_once():
    scorer = nsm.Scorer()
    scorer.add(nsm.Gold(id="a", answer="red"), "Red")
    result = scorer.result()
    assert result["accuracy"] == 0
    for name in ("open", "binary", "consistency", "validity", "plausibility", "distribution"):
        assert result[name] is None
    with pytest.raises(ValueError, match='the id "a"'):
        scorer.add(nsm.Gold(id="a", answer="red"), "red")
