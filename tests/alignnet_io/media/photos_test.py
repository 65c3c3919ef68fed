import io
import struct
import zlib

import hypothesis
import imagecodecs
import numpy as np
import pytest
import tifffile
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


def tiff(samples, **options):
    file = io.BytesIO()
    photometric = "minisblack" if samples.ndim == 2 else "rgb"
    tifffile.imwrite(file, samples, **{"photometric": photometric, **options})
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


@pytest.mark.parametrize("pixels", [PIXELS, PIXELS[:, :, 0]], ids=["colour", "grey"])
@pytest.mark.parametrize(
    ("dtype", "white"),
    [
        *(("uint16", 2**bits - 1) for bits in (8, 10, 12, 14, 16)),
        *(("int16", 4095), ("int32", 65535), ("float16", 1)),
        *(("float32", 1), ("float32", 255), ("float64", 65535)),
    ],
)
def test_a_deep_picture_is_read_as_the_picture(dtype, white, pixels):
    samples = (pixels * (white / 255) + 0.5 * ("int" in dtype)).astype(dtype)
    deep = [samples, tiff(samples), tiff(samples, compression="lzw", byteorder=">")]
    if dtype == "uint16":
        deep.append(imagecodecs.png_encode(samples))
    if pixels.ndim == 3:
        deep.append(tiff(samples.transpose(2, 0, 1), planarconfig="separate"))
    elif dtype != "float16":
        deep.append(Image.fromarray(samples))
    expected, rounding = photos.read_photo(pixels), int(dtype == "float16")
    for photo in deep:
        np.testing.assert_allclose(photos.read_photo(photo), expected, atol=rounding)


@pytest.mark.parametrize(("black", "white"), [(0, 1e-3), (-1, 1), (0, 6), (290, 310), (0, 1e9)])
def test_samples_in_no_usual_range_are_stretched(black, white):
    ramp = np.linspace(black, white, 4, dtype=np.float32)[None]
    assert photos.read_photo(tiff(ramp))[0, :, 0].tolist() == [0, 85, 170, 255]


@pytest.mark.parametrize(("flaw", "shown"), [(65535, 255), (np.inf, 255), (np.nan, 0), (-9, 0)])
def test_a_flawed_pixel_does_not_set_the_range(flaw, shown):
    samples, expected = PIXELS * np.float32(16), PIXELS.copy()
    samples[0, 0], expected[0, 0] = flaw, shown
    np.testing.assert_array_equal(photos.read_photo(tiff(samples)), expected)


def test_a_deep_tiff_keeps_its_orientation_polarity_and_transparency():
    samples = np.array([[0, 1600, 4095]], np.uint16)
    turned = tiff(samples, extratags=[(ExifTags.Base.Orientation, "H", 1, 8)])
    assert photos.read_photo(turned)[:, :, 0].tolist() == [[255], [100], [0]]
    negative = tiff(samples, photometric="miniswhite")
    assert photos.read_photo(negative)[:, :, 0].tolist() == [[255, 155, 0]]
    alpha = np.array([[0, 65535, 65535]], np.uint16)
    clear = tiff(np.dstack([samples] * 3 + [alpha]), extrasamples=["unassalpha"])
    assert photos.read_photo(clear)[:, :, 0].tolist() == [[255, 100, 255]]


@pytest.mark.parametrize(
    ("samples", "message"),
    [(np.ones([4, 4, 5], np.uint16), "5 channels"), (np.full([4, 4], np.nan), "finite number")],
)
def test_a_tiff_that_is_no_picture_is_refused(samples, message):
    with pytest.raises(ValueError, match=message):
        photos.read_photo(tiff(samples, planarconfig="contig"))


@pytest.mark.parametrize(("mode", "kind"), [("P", "GIF"), ("L", "TIFF"), ("F", "TIFF")])
def test_the_frames_that_are_left_out_are_told_of(mode, kind):
    first, second = (tiny_encoders.photo(seed).convert(mode) for seed in range(2))
    with pytest.warns(UserWarning, match="several frames"):
        pixels = photos.read_photo(saved(first, kind, save_all=True, append_images=[second]))
    np.testing.assert_array_equal(pixels, photos.read_photo(first))


def test_what_is_transparent_is_white():
    file = saved(Image.fromarray(np.array([[[9, 9, 9, 0], [9, 9, 9, 255]]], np.uint8)))
    assert photos.read_photo(file)[0].tolist() == [[255] * 3, [9] * 3]


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_exif_turns_a_photo_upright(kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    file = saved(PHOTO.transpose(Image.Transpose.ROTATE_90), kind, exif=exif)
    np.testing.assert_array_equal(photos.read_photo(file), PIXELS)


def test_a_large_photo_is_shrunk(monkeypatch):
    monkeypatch.setattr(photos, "AMPLE_SIDE", 12)
    assert photos.read_photo(PHOTO).shape == (12, 16, 3)


@pytest.mark.parametrize("size", [(11_000, 11_000), (40_000, 40_000), (70_000, 1)])
def test_a_photo_past_the_limits_is_refused_by_its_header(size):
    png = saved(PHOTO)
    header = b"IHDR" + struct.pack(">II", *size) + png[24:29]
    png = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    deep = io.BytesIO(tiff(np.zeros([1, 1], np.float32)))
    with tifffile.TiffFile(deep) as file:
        for tag, side in zip(("ImageWidth", "ImageLength"), size, strict=True):
            file.pages.first.tags[tag].overwrite(side)
    for photo in (png, deep.getvalue()):
        with pytest.raises(ValueError, match="more than 120,000,000 pixels, or a side over 65,535"):
            photos.read_photo(photo)


@hypothesis.settings(max_examples=30)
@hypothesis.given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF"]), st.floats(0, 0.9))
def test_a_file_that_is_cut_short_is_refused_in_one_line(kind, share):
    file = saved(PHOTO.convert("F") if kind == "TIFF" else PHOTO, kind)
    with pytest.raises(ValueError, match=r"\AThe photo is (damaged|not a picture).*\Z"):
        photos.read_photo(file[: int(share * len(file))])


@pytest.mark.parametrize(
    ("photo", "message"),
    [(PIXELS.transpose(2, 0, 1), "shape"), (PIXELS * 1j, "complex"), (None, "Give a path")],
)
def test_a_wrong_array_is_refused(photo, message):
    with pytest.raises(ValueError, match=message):
        photos.read_photo(photo)


@pytest.mark.parametrize(
    ("name", "head", "message"),
    [
        ("clip.jpg", b"\0\0\0\x20ftypisom\0\0\2\0", "is a video"),
        ("clip", b"RIFF\n\0\0\0AVI LIST", "is a video"),
        ("clip.MTS", b"\0\0\0\0G@", "is a video"),
        ("phone.heic", b"\0\0\0\x18ftypheic\0\0\0\0", "Save it as JPEG"),
    ],
)
def test_a_video_is_called_one(name, head, message, tmp_path):
    (tmp_path / name).write_bytes(head + bytes(64))
    with pytest.raises(ValueError, match=message):
        photos.read_photo(tmp_path / name)


@pytest.mark.parametrize("read", [photos.read_photo, photos.find_photos])
def test_an_address_is_not_taken_for_a_path(read):
    with pytest.raises(ValueError, match="gs:// address"):
        read("gs://bucket/photo.jpg")
