import pickle

import pytest

from alignnet_io.scenes import read_scenes
from alignnet_vision import pipeline
from nsm_keras.photos import alphabet, calibration
from nsm_keras.photos.folders import GraphTask
from tests import tiny_encoders


@pytest.mark.parametrize("name", ["graphs.json", "graphs.jsonl.gz"])
def test_the_readers_read_the_graphs_that_detect_gives(name, weights, scene, tmp_path):
    tiny_encoders.photo().save(tmp_path / "a.png")
    task = pickle.loads(pickle.dumps(GraphTask(weights=weights)))  # As a Beam worker gets it.
    pipeline.run(task, dict.fromkeys("ab", tmp_path / "a.png"), tmp_path / name)
    graphs = read_scenes(tmp_path / name)
    assert list(graphs) == ["a", "b"]
    assert [item.name for item in graphs["b"].objects] == [item.name for item in scene.objects]
    assert list(graphs["b"].relations) == list(scene.relations)


def test_the_settings_hold_the_names_and_the_files_of_the_weights(weights, monkeypatch):
    monkeypatch.setenv("ALIGNNET_WEIGHTS", str(weights))
    settings = GraphTask(["Gazebo"]).settings()
    assert {("gazebo",), alphabet.EMBEDDINGS, calibration.SHIPPED, *weights.glob("*/*")} <= set(
        settings
    )
