import io

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st
from PIL import ExifTags, Image

from alignnet_io.media import photos
from tests import tiny_encoders

PHOTO = tiny_encoders.photo()
PIXELS = np.asarray(PHOTO)


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def test_a_path_bytes_an_image_and_arrays_give_the_same_pixels(tmp_path):
    PHOTO.save(tmp_path / "a.png")
    arrays = [PIXELS, PIXELS / 255, PIXELS.astype(np.uint16) * 257, PIXELS.astype(int)]
    files = [tmp_path / "a.png", str(tmp_path / "a.png"), saved(PHOTO, "WEBP", lossless=True)]
    for photo in [PHOTO, *arrays, *files]:
        np.testing.assert_array_equal(photos.read_photo(photo), PIXELS)


@pytest.mark.parametrize(("mode", "kind"), [("L", "JPEG"), ("CMYK", "JPEG"), ("P", "PNG")])
def test_another_mode_is_read_as_its_conversion(mode, kind):
    file = saved(PHOTO.convert(mode), kind)
    expected = Image.open(io.BytesIO(file)).convert("RGB")
    np.testing.assert_array_equal(photos.read_photo(file), expected)


def test_sixteen_bits_are_scaled_and_not_clipped():
    file = saved(Image.fromarray(np.array([[0, 100 * 257, 65535]], np.uint16)))
    assert photos.read_photo(file)[0].tolist() == [[0] * 3, [100] * 3, [255] * 3]


def test_what_is_transparent_is_white():
    file = saved(Image.fromarray(np.array([[[9, 9, 9, 0], [9, 9, 9, 255]]], np.uint8)))
    assert photos.read_photo(file)[0].tolist() == [[255] * 3, [9] * 3]


def test_exif_turns_a_photo_upright():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    file = saved(PHOTO.transpose(Image.Transpose.ROTATE_90), exif=exif)
    np.testing.assert_array_equal(photos.read_photo(file), PIXELS)


def test_a_large_photo_is_shrunk_and_a_larger_one_refused(monkeypatch):
    monkeypatch.setattr(photos, "_AMPLE_SIDE", 12)
    assert photos.read_photo(PHOTO).shape == (12, 16, 3)
    monkeypatch.setattr(photos, "MAX_PIXELS", 1000)
    with pytest.raises(ValueError, match="more than 1,000 pixels"):
        photos.read_photo(saved(PHOTO))


@hypothesis.settings(max_examples=30)
@hypothesis.given(st.sampled_from(["JPEG", "PNG", "WEBP"]), st.floats(0, 0.9))
def test_a_file_that_is_cut_short_is_refused_in_one_line(kind, share):
    file = saved(PHOTO, kind)
    with pytest.raises(ValueError, match=r"\AThe photo is (damaged|not a picture).*\Z"):
        photos.read_photo(file[: int(share * len(file))])


@pytest.mark.parametrize(
    ("photo", "message"),
    [(PIXELS.transpose(2, 0, 1), "shape"), (PIXELS * 1.0, "Scale them"), (None, "Give a path")],
)
def test_a_wrong_array_is_refused(photo, message):
    with pytest.raises(ValueError, match=message):
        photos.read_photo(photo)


def test_photos_go_by_their_stems_unless_two_share_one(tmp_path):
    for name in ("a.JPG", "x/b.png", "y/b.png", ".cache/c.png", "._a.jpg", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(photos.find_photos(tmp_path)) == ["a", "x/b.png", "y/b.png"]
