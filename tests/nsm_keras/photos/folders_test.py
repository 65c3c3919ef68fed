import pytest

from alignnet_io.media.photos import find_photos
from alignnet_io.scenes import read_scenes
from nsm_keras.photos import folders
from tests import tiny_encoders


@pytest.fixture
def photos(tmp_path):
    for seed, name in enumerate("abc"):
        tiny_encoders.photo(seed).save(tmp_path / f"{name}.png")
    (tmp_path / "bad.jpg").write_text("no picture")
    return find_photos(tmp_path)


def names(scene):
    return [item.name for item in scene.objects]


@pytest.mark.parametrize(("file", "beam"), [("graphs.json", None), ("graphs.jsonl.gz", [])])
def test_it_writes_what_the_readers_read_and_skips_a_bad_file(
    file, beam, photos, weights, scene, tmp_path
):
    with pytest.warns(UserWarning, match="bad.jpg is not a picture"):
        tally = folders.detect_photos(photos, tmp_path / file, weights=weights, beam_options=beam)
    graphs = read_scenes(tmp_path / file)
    assert (tally, list(graphs)) == ((3, 0, 1), ["a", "b", "c"])
    assert names(graphs["a"]) == names(scene) != names(graphs["b"])
    assert list(graphs["a"].relations) == list(scene.relations)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.filterwarnings("ignore:Skipped")
def test_it_goes_on_after_a_kill_and_redoes_a_changed_photo(photos, weights, tmp_path, monkeypatch):
    detect, seen = folders.detect, []

    def killed_at_the_third(pixels, **settings):
        seen.append(pixels)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return detect(pixels, **settings)

    monkeypatch.setattr(folders, "detect", killed_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        folders.detect_photos(photos, tmp_path / "graphs.json", weights=weights)
    assert not (tmp_path / "graphs.json").exists()
    tiny_encoders.photo(size=(9, 9)).save(photos["b"])
    assert folders.detect_photos(photos, tmp_path / "graphs.json", weights=weights) == (2, 1, 1)
    assert [len(pixels) for pixels in seen[3:]] == [9, 36]
