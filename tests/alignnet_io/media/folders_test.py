import os

import pytest

from alignnet_io.media.photos import find_photos


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(*names):
    for name in names:
        os.makedirs(os.path.dirname(name), exist_ok=True)
        open(name, "w").close()


def search(*sources):
    """The paths by id, and the reasons by the path that was left out."""
    left_out = {}
    found = find_photos(*sources, on_left_out=lambda path, why: left_out.update({str(path): why}))
    return {key: str(path) for key, path in found.items()}, left_out


def test_photos_go_by_their_stems_unless_two_would_share_an_id():
    touch("in/a.JPG", "in/c.jpg", "in/c.png", "in/c.png.jpg", "in/x/b.png", "in/y/b.png")
    assert list(search("in")[0]) == ["a", "c.jpg", "c.png", "c.png.jpg", "x/b.png", "y/b.png"]


def test_a_photo_that_is_named_twice_is_found_once(tmp_path):
    touch("in/a.jpg")
    assert list(search("in", tmp_path / "in" / "a.jpg", "in/../in")[0]) == ["a"]


def test_everything_that_is_left_out_is_told_of():
    touch("in/a.jpg", "in/.b.jpg", "in/.cache/c.png", "in/raw/d.cr2", "in/clip.mp4")
    os.symlink("nowhere", "in/gone.jpg")
    os.mkfifo("in/pipe.jpg")
    found, left_out = search("in")
    assert found == {"a": "in/a.jpg"}
    assert left_out == {
        **dict.fromkeys(["in/.b.jpg", "in/.cache"], "it is hidden"),
        **dict.fromkeys(["in/raw/d.cr2", "in/clip.mp4"], "its suffix is not a photo's"),
        **dict.fromkeys(["in/gone.jpg", "in/pipe.jpg"], "it is a broken link, or no ordinary file"),
    }


def test_a_link_is_followed_only_to_a_folder_that_is_new_and_not_above_it():
    touch("in/z/a.jpg", "store/2024/b.jpg", "store/2023/c.jpg", "other.d/d.jpg")
    os.symlink("../store/2024", "in/more")
    refused = {"in/alias": "z", "in/up": "..", "in/z/back": "..", "in/more/up": ".."}
    for link, target in refused.items():
        os.symlink(target, link)
    found, left_out = search("in")
    assert found == {"a": "in/z/a.jpg", "b": "in/more/b.jpg"}
    assert left_out.keys() == refused.keys()


def test_the_folder_above_may_be_named(monkeypatch):
    touch("in/a.jpg")
    monkeypatch.chdir("in")
    assert search("..") == ({"a": "../in/a.jpg"}, {})


def test_a_folder_without_photos_is_refused():
    touch("in/notes.txt")
    with pytest.raises(ValueError, match="in holds no photo"):
        search("in")
