from unittest import mock

import numpy as np
import pytest

from train import cli
from train.aligner import comparison, rooms
from train.reproduce import program, store, sweeps
from train.reproduce.names import NAMES


def test_every_name_has_an_experiment():
    assert sorted(NAMES) == sorted(program.EXPERIMENTS)


def test_an_unknown_experiment_lists_the_others(capsys, tmp_path):
    assert cli.main(["reproduce", "table9", f"--output_dir={tmp_path}/out"]) == 1
    assert "Choose from: table1, table2" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_shared_setting_is_trained_once_and_a_second_run_trains_nothing(
    data_dir, tmp_path, monkeypatch
):
    flags = [f"--output_dir={tmp_path}", f"--data_dir={data_dir}", "--steps=1", "--seeds=1"]
    monkeypatch.setattr(comparison, "MEMORY_STEPS", 2)
    assert cli.main(["reproduce", "fig14", "Fig15", *flags]) == 0
    assert [folder.name for folder in (tmp_path / "models").iterdir()] == ["aligner,steps=1"]
    page = (tmp_path / "results.md").read_text()
    assert "| Figure 14: 100% at every step | 100 | " in page
    assert "![fig15](images/fig15.png)" in page
    assert (tmp_path / "images/fig15.png").read_bytes().startswith(b"\x89PNG")

    monkeypatch.delattr(store, "train")
    monkeypatch.delattr(comparison, "score_memory")
    assert cli.main(["reproduce", "fig14", "fig15", *flags]) == 1
    assert cli.main(["reproduce", "fig14", "fig15", *flags, "--overwrite"]) == 0
    assert (tmp_path / "results.md").read_text() == page


class Scripted(store.Store):
    """Gives seed n the accuracy 99.9 - n / 10, and every baseline 90, without training."""

    def score(self, setting, test):
        return {"accuracy": 0.999 - setting.seed / 1000, "entropy": 0.1, "hard_soft_gap": 0.2}

    def baselines(self, test):
        names = ("MSE", "cosine", comparison.HUNGARIAN, comparison.LIKELIHOOD)
        return {name: {"accuracy": 0.9, "entropy": 1, "hard_soft_gap": 2} for name in names}


def test_a_table_has_our_spread_beside_the_papers_figure_and_says_what_failed(tmp_path):
    names = ["table2", "fig6", "noise_on_one", "table3", "table4", "fig12", "sizes", "rotated"]
    page = program.run(names, Scripted(tmp_path, "default", None, None), None)
    sections = {part.split("\n")[0]: part for part in page.read_text().split("\n## ")}
    rows = [line.split("|")[1:-1] for line in sections[sweeps.SWEEPS["table2"].title].split("\n")]
    table = {row[0].strip(): [cell.strip() for cell in row[1:]] for row in rows if row}
    assert table["AlignNet"] == ["99.80 ± 0.10"] * 5
    assert table["MSE (paper)"] == ["99.2", "91.2", "93.7", "88.5", "-"]
    assert table[comparison.LIKELIHOOD] == ["90.00"] * 5
    failure = "| Table 2: the MSE baseline scores as in the paper, within a point |"
    assert f"{failure} 99.2, 91.2, 93.7, 88.5 | 90.00, " in sections["What does not reproduce"]
    assert "faithful" not in table
    assert "- Reproduced: 98.7%" in sections[sweeps.SWEEPS["noise_on_one"].title]
    assert "- Holds, but rests on one seed: AlignNet" in sections[sweeps.SWEEPS["fig6"].title]


def test_a_run_that_is_stopped_leaves_no_page_or_picture(tmp_path, monkeypatch):
    monkeypatch.setitem(program.EXPERIMENTS, "fig7", mock.Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        program.run(["fig6", "fig7"], Scripted(tmp_path, "default", None, None), None)
    assert not list(tmp_path.iterdir())


def test_a_figure_that_only_rounds_up_to_the_papers_bound_does_not_reach_it():
    [claim] = sweeps.SWEEPS["fig6"].claims.values()
    missed, reached = (claim({"AlignNet": np.array([100] * 4 + [last])}) for last in (98.9, 99.1))
    assert (missed.held, missed.paper, missed.ours) == (False, ">99", "98.90")
    assert reached.held


def test_the_papers_own_network_gets_rows_of_its_own_when_asked(tmp_path):
    class ByPreset(Scripted):
        def score(self, setting, test):
            return super().score(setting, test) | {"accuracy": 0.5 * (setting.preset == "faithful")}

    results = ByPreset(tmp_path, "default", None, None)
    page = program.run(["table1", "table2", "table4"], results, 1, faithful=True).read_text()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in page.split("\n")]
    assert ["faithful", *["50.00"] * 5] in rows
    assert ["AlignNet", *["0.00"] * 5] in rows
    assert ["faithful, trained on 5", *["50.00"] * 9] in rows


def test_uneven_features_defeat_a_standardised_distance_but_not_the_known_noise(data_dir):
    sets = rooms.load(rooms.UNEVEN, data_dir)
    corruption = sweeps.SWEEPS["uneven"].tests["any mix"].corruption
    scores = comparison.score_pairs(comparison.tuned_baselines(sets, corruption), sets, corruption)
    assert scores[comparison.HUNGARIAN]["accuracy"] < 0.9
    assert scores[comparison.LIKELIHOOD]["accuracy"] == pytest.approx(1, abs=0.01)
    assert not np.any(sets.train[..., 6:])


def test_only_the_likelihood_matcher_is_told_the_rotation(data_dir):
    sets = rooms.load(rooms.ROTATED, data_dir)
    corruption = sweeps.SWEEPS["rotated"].tests["any mix"].corruption
    scores = comparison.score_pairs(comparison.tuned_baselines(sets, corruption), sets, corruption)
    assert scores[comparison.HUNGARIAN]["accuracy"] < 0.7
    assert scores[comparison.LIKELIHOOD]["accuracy"] > 0.99
