import numpy as np
import pandas as pd
import pytest

from tests.tf_alignnet.tracking import scenes
from tf_alignnet.tracking.training.stillness import still_links

PLACES = np.array([(0, 0), (1, 0), (0, 1), (1, 1), (0.5, 0.5)])


def jitter(rng, *shape):
    return rng.uniform(-0.03, 0.03, (*shape, 2))


@pytest.mark.parametrize(
    ("velocity", "still"), [(0, True), (0.01, False), (0.5, False)], ids=["none", "slow", "fast"]
)
def test_one_moving_object_is_enough_to_rule_out_stillness(velocity, still):
    paths = PLACES + jitter(np.random.default_rng(0), 30, 5)
    paths[:, 0, 0] -= velocity * np.arange(30)
    links = np.c_[np.arange(145), np.arange(145) + 5]
    assert (still_links(paths.reshape(-1, 2), links) is not None) == still


def test_glimpses_of_still_objects_keep_their_ids_however_long_they_are_hidden(untrained):
    rng = np.random.default_rng(0)
    # One object comes into view just as another leaves it.
    seen = np.repeat([0, 1, 2, 0, 3, 1, 4, 2, 0], 5)
    frames = np.arange(45) + 1000 * (np.arange(45) >= 40)
    x, y = (PLACES[seen] + jitter(rng, 45)).T
    table = pd.DataFrame({"frame": frames, "x": x, "y": y})
    assert untrained.fit(table).track(table)["track_id"].tolist() == seen.tolist()
    assert "every object keeps its place" in untrained.describe()


def test_animals_that_rest_in_view_are_not_furniture_and_keep_their_ids_when_they_leave(untrained):
    places = PLACES[:2] + jitter(np.random.default_rng(0), 60, 2)
    places[40:, 0, 1] += 0.04 * np.arange(20)
    table = scenes.table(places)
    untrained.fit(table[table["frame"] < 40])
    assert "keeps its place" not in untrained.describe()
    assert scenes.scores(untrained.track(table)).idf1 == 1
