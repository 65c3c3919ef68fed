from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pandas as pd
import pytest

from alignnet_io.detections.columns import finding, times
from tf_alignnet import tracking
from train import cli
from train.track import program


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = tracking.example_table(objects=4, frames=20).rename(columns={"true_id": "who"})
    table.to_csv("in.csv", index=False)
    return table


def test_a_tracker_is_fitted_scored_drawn_saved_and_used_again(table, tmp_path, capsys):
    flags = ["--truth=who", "--steps=0", "--picture=tracks.png", "--save_model=tracker"]
    assert cli.main(["track", "in.csv", *flags]) == 0
    printed = capsys.readouterr().out
    for text in ("position     'x', 'y'", "'who': as asked", "4 tracks", "IDF1 100.0"):
        assert text in printed
    pd.testing.assert_frame_equal(pd.read_csv("in_tracks.csv").iloc[:, :-2], table)
    assert (tmp_path / "tracks.png").read_bytes().startswith(b"\x89PNG")

    table.rename(columns=str.upper).to_parquet("other.parquet")
    again = ["track", "other.parquet", "--model=tracker", "--max_objects=3", "--output=o.tsv"]
    assert cli.main(again) == 0
    assert set(pd.read_csv("o.tsv", sep="\t")["track_id"]) == {-1, 0, 1, 2}
    assert " for no room within --max_objects" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name one table"),
        (["gone.csv"], "gone.csv does not exist"),
        (["in.csv", "--output=./in.csv", "--overwrite"], "never overwritten"),
        (["in.csv", "--output=empty.csv/out.csv"], "Cannot write to the folder"),
        (["empty.csv", "--output=in.csv"], "in.csv exists"),
        (["empty.csv"], "The file is empty"),
        (["in.csv", "--output=out.ods"], "must end in one of"),
        (["in.csv", "--output=out.slp"], "only one SLEAP file's tracks"),
        (["in.csv", "--format=tall"], "format must be one of"),
        (["in.csv", "--header=frame,x"], "--header has 2 names"),
        (["in.csv", "--decimal=;"], "decimal must be"),
        (["in.csv", "--wide"], "A wide table has an x and a y for each"),
        (["in.csv", "in.csv"], "named twice"),
        (["in.csv", "--ignore=frame"], "No column holds the frame"),
        (["in.csv", "--truth=name"], "no column 'name'"),
        (["in.csv", "--model=m", "--steps=5"], "--steps is for training"),
        (["in.csv", "--divisions", "--max_objects=3"], "max_objects forbids"),
        (["in.csv", "--fill_gaps", "--output=out.npy"], "no room for the rows"),
        (["in.csv", "--model=m"], "m holds no tracker"),
    ],
)
def test_a_mistake_gives_one_message_and_changes_no_file(table, tmp_path, capsys, words, message):
    (tmp_path / "empty.csv").touch()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cli.main(["track", *words]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_hindsight_keeps_ten_columns_and_writes_the_lineage_beside_them(table, tmp_path, capsys):
    longer = tracking.example_table(objects=4, frames=40, seed=2)
    longer[longer["frame"] != 20].to_csv("in.csv", index=False)
    flags = ["--refine", "--fill_gaps", "--divisions", "--steps=0", "--truth=true_id"]
    assert cli.main(["track", "in.csv", "--output=out.txt", *flags]) == 0
    assert "IDF1 100.0" in capsys.readouterr().out
    assert pd.read_csv("out.txt", header=None).shape == (len(longer), 10)
    lines = (tmp_path / "out_lineage.txt").read_text().splitlines()
    lasts = longer.groupby("true_id", sort=False)["frame"].max()
    assert lines == [f"{label} 0 {last} 0" for label, last in enumerate(lasts, 1)]
    assert (tmp_path / "out_graph.json").read_text() == "{}\n"


def test_roles_and_times_are_read_once_and_names_are_printed_as_text(table, capsys):
    table["time_min"] = table.pop("frame") * 2.5
    table.assign(e0=table["who"] % 2, e1=table["who"] // 2).to_csv("in\x1b[2J.csv", index=False)
    flags = ["--truth=who", "--embedding=e", "--max_age=10min", "--steps=0", "--picture=p.png"]
    with (
        mock.patch.object(finding, "find_columns", wraps=finding.find_columns) as roles,
        mock.patch.object(times, "read", wraps=times.read) as parses,
    ):
        assert cli.main(["track", "in\x1b[2J.csv", "--refine", "--divisions", *flags]) == 0
    assert (roles.call_count, parses.call_count) == (1, 1)
    printed = capsys.readouterr().out
    assert "max_age      4 frames" in printed and "embedding    'e0', 'e1'" in printed
    assert r"Tracks: in\x1b[2J_tracks.csv" in printed and "\x1b" not in printed


def test_an_output_in_the_input_folder_is_not_read_the_next_time(table, tmp_path, capsys):
    for _ in range(2):
        assert cli.main(["track", ".", "--steps=0", "--overwrite"]) == 0
        assert len(pd.read_csv(f"{tmp_path.name}_tracks.csv")) == len(table)
    assert "earlier outputs" in capsys.readouterr().out
    assert cli.main(["track", ".", "--output=in.csv", "--overwrite"]) == 1
    assert "never overwritten" in capsys.readouterr().err


def test_two_commands_cannot_share_an_output(table, capsys):
    def second_command(*_, **__):
        with ThreadPoolExecutor(1) as other:
            assert other.submit(cli.main, ["track", "in.csv", "--overwrite"]).result() == 1

    with mock.patch.object(program, "run", side_effect=second_command) as first:
        assert cli.main(["track", "in.csv"]) == 0
    assert first.call_count == 1
    assert "in_tracks.csv" in capsys.readouterr().err


def test_doubts_and_a_summary_are_written_and_known_ids_are_kept(table):
    table.assign(mine=(table["who"] + 10).where(table["frame"] == 9)).to_csv("in.csv", index=False)
    flags = ["--truth=who", "--known=mine", "--doubts=d.csv", "--summary=s.xlsx", "--fps=19"]
    assert cli.main(["track", "in.csv", "--steps=0", *flags]) == 0
    assert (pd.read_csv("in_tracks.csv")["track_id"] == table["who"] + 10).all()
    assert pd.read_csv("d.csv")["track_confidence"].is_monotonic_increasing
    assert pd.read_excel("s.xlsx")["duration_s"].max() == pytest.approx(1)
