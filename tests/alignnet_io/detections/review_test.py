import numpy as np
import pandas as pd
import pytest

from alignnet_io import tables
from alignnet_io.detections import Detections, Tracks, doubts_table, summary_table

TABLE = pd.DataFrame(
    {"frame": [0, 0, 1, 2, 5, 5], "x": [0.0, 50, 3, 3, 3, 9], "y": [0.0, 50, 4, 4, 9, 9]}
)
IDS, CONFIDENCE = np.array([0, 1, 0, 0, 0, 2]), np.array([1, 1, 0.9, 0.99, 0.4, 0.7])


def test_doubts_rank_links_returns_and_late_starts():
    doubts = doubts_table(Tracks(Detections.find(TABLE), IDS, CONFIDENCE))
    assert doubts["row"].tolist() == [4, 5, 2, 3]
    assert doubts["kind"].tolist() == ["return", "new", "link", "link"]
    assert doubts["previous_frame"].tolist() == [2, pd.NA, 0, 1]


def test_the_summary_by_hand():
    summary = summary_table(Tracks(Detections.find(TABLE, fps=10), IDS, CONFIDENCE))
    expected = {"rows": 4, "last_frame": 5, "duration": 5, "path_length": 10, "speed": 2}
    expected |= {"duration_s": 0.5, "speed_per_s": 20, "least_confidence": 0.4}
    assert summary.loc[0, list(expected)].to_dict() == pytest.approx(expected)
    assert summary["speed"].isna().tolist() == [False, True, True]
    assert summary_table(Tracks(Detections.find(TABLE), 0 * IDS - 1, CONFIDENCE)).empty


def test_a_path_on_earth_is_in_metres_across_the_date_line():
    table = pd.DataFrame({"frame": [0, 1], "lon": [179.5, -179.5], "lat": 0.0, "track_id": 0})
    assert summary_table(table)["path_length"][0] == pytest.approx(111_195, abs=1)


def test_a_sequence_gives_its_own_frame_rate_and_starts_at_zero_seconds(tmp_path):
    (tmp_path / "det").mkdir()
    (tmp_path / "det" / "det.txt").write_text("1,-1,10,10,20,40,1\n6,-1,12,10,20,40,1\n")
    (tmp_path / "seqinfo.ini").write_bytes(b"[Sequence]\r\nframeRate=25\r\n")
    for roles, seconds in (({}, 0.2), ({"fps": 5}, 1)):
        tracks = Tracks(tables.read_detections(tmp_path, **roles), np.zeros(2, int), np.ones(2))
        assert summary_table(tracks).loc[0, ["start_s", "end_s"]].tolist() == [0, seconds]


@pytest.mark.parametrize(
    ("known", "ids", "names"),
    [
        ([np.nan, -1, 7.0, np.nan, np.nan, 0], [7, 8, 7, 7, 7, 0], None),
        (["", "", "Ada", "", "", "007"], IDS.tolist(), ["Ada", None, "Ada", "Ada", "Ada", "007"]),
    ],
)
def test_known_numbers_become_ids_and_other_names_a_column(known, ids, names):
    detections = Detections.find(TABLE.assign(who=known), known="who")
    tracks = Tracks(detections, IDS, CONFIDENCE).with_known_names()
    assert "who" not in detections.columns.inputs
    assert (tracks.ids.tolist(), names and tracks.names.tolist()) == (ids, names)


def test_an_id_that_is_known_twice_in_a_frame_is_refused():
    with pytest.raises(ValueError, match="holds 'a' twice in one frame, again in row 1"):
        _ = Detections.find(TABLE.assign(who=["a", "a", "", "", "", ""]), known="who").known_ids


def test_an_attached_embedding_stays_out_of_the_table_and_survives_other_roles():
    vectors = np.arange(12.0).reshape(6, 2)
    given = Detections.find(TABLE.assign(score=0.5)).with_embedding(vectors)
    again = Detections.find(given, fps=5)
    np.testing.assert_array_equal(again.embedding, vectors)
    assert again.values[:, -1].tolist() == [0.5] * 6
    line = np.array([3]), np.array([4]), np.array([1 / 3]), np.ones(1)
    filled = Tracks(again, IDS, CONFIDENCE).with_filled(*line)
    assert list(filled.table)[:5] == [*TABLE, "score", "track_id"]
    assert np.isnan(filled.detections.embedding[-1]).all()
