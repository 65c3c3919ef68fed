import pandas as pd

from tf_alignnet import tracking


def test_the_picture_shows_absences_and_takes_names_as_text(tmp_path):
    table = pd.DataFrame({"t": [0, 1, 5, 6], "$\\a$": [1.5, 2, 3, 4], "b": 0.5, "track_id": 3})
    figure = tracking.plot_tracks(table)
    figure.savefig(tmp_path / "tracks.png")
    paths, timeline = figure.axes
    assert paths.get_xlabel() == "$\\a$"
    spans = [segment[:, 0].tolist() for segment in timeline.collections[1].get_segments()]
    assert spans == [[-0.5, 1.5], [4.5, 6.5]]


def test_an_image_is_the_right_way_up_and_in_proportion_and_doubts_are_marked():
    table = tracking.example_table(objects=2, frames=5).rename(columns={"true_id": "track_id"})
    table["track_confidence"] = [1] * 6 + [0.4] + [1] * 3
    paths = tracking.plot_tracks(table).axes[0]
    assert paths.yaxis_inverted() and paths.get_aspect() == 1
    assert paths.lines[-1].get_xydata().tolist() == [table.loc[6, ["x", "y"]].tolist()]
