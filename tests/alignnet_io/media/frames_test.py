import socket
import wave

import av
import numpy as np
import pytest
import tifffile
from PIL import Image

from alignnet_io.media import containers, encoding
from alignnet_io.media.frames import Video, find_videos
from tests import clips


def numbers_shown(video, numbers=None):
    return [(number, round(pixels.mean() / 4)) for number, pixels in video.read(numbers)]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.ts", "libx264"), ("a.avi", "libx264"),
     ("b.avi", "mjpeg")],
)  # fmt: skip
def test_any_frames_can_be_read_by_their_numbers(tmp_path, name, codec):
    video = Video(clips.write(tmp_path / name, clips.counting(60), codec=codec))
    assert (len(video), video.size, video.fps) == (60, (33, 21), pytest.approx(25))
    for numbers in (range(60), [0, 3, 29, 30, 59], [47]):
        assert numbers_shown(video, numbers) == [(number, number) for number in numbers]


def test_a_variable_frame_rate_keeps_its_times_through_reading_and_writing(tmp_path):
    times = [0, 0.04, 0.05, 0.3, 0.34]
    video = Video(clips.write(tmp_path / "a.mkv", clips.counting(5), times=times))
    encoding.write_mp4(((video.times[n], p) for n, p in video.read()), tmp_path / "b.mp4")
    np.testing.assert_allclose([video.times, Video(tmp_path / "b.mp4").times], [times] * 2)
    with av.open(tmp_path / "b.mp4") as file:
        [stream] = file.streams
        assert (stream.name, stream.pix_fmt, stream.width) == ("h264", "yuv420p", 34)
    content = (tmp_path / "b.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phones_video_is_turned_upright(tmp_path, turns):
    stored = np.zeros((16, 32, 3), np.uint8)
    stored[:8, :8] = 255
    video = Video(clips.write(tmp_path / "a.mp4", [stored], rotation=90 * turns))
    assert np.array_equal(next(video.read())[1] > 127, np.rot90(stored, turns) > 127)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_gives_the_frames_that_it_has(tmp_path, name):
    frames = [clips.texture((64, 48), seed) for seed in range(40)]
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    content = clips.write(tmp_path / name, frames, codec="mjpeg", **options).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) // 2])
    with pytest.warns(UserWarning, match="cut short"):
        found = list(Video(tmp_path / name).read())
    assert 12 < len(found) < 21
    assert all(np.abs(pixels - frames[n].astype(int)).mean() < 9 for n, pixels in found)


def test_a_file_without_a_picture_or_past_the_limit_gets_one_line(tmp_path, monkeypatch):
    with wave.open(str(tmp_path / "sound.mp4"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(800))
    with av.open(tmp_path / "song.mp4", "w") as song:
        stream = song.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 1024), "f4"), "fltp", "mono")
        silence.sample_rate = 8000
        song.mux([*stream.encode(silence), *stream.encode(None)])
    (tmp_path / "empty.mp4").touch()
    whole = clips.write(tmp_path / "wide.mp4", clips.counting(9, (200, 16))).read_bytes()
    (tmp_path / "half.mp4").write_bytes(whole[: whole.index(b"moov") - 9])
    monkeypatch.setattr(containers, "MAX_SIDE", 100)
    for name, message in {
        "sound": "is not a video",
        "song": "has no picture",
        "empty": "is not a video",
        "half": "has lost the index",
        "wide": "is 200 by 16 pixels, and the limit is 100",
    }.items():
        with pytest.raises(ValueError, match=rf"^[^\n]*{name}.mp4 [^\n]*{message}[^\n]*$"):
            Video(tmp_path / f"{name}.mp4")


def test_what_a_playlist_names_is_never_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips.write(tmp_path / "other.ts", clips.counting(9))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for place in ("other.ts", f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"):
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{place}\n#EXT-X-ENDLIST\n"
            for text in (playlist, f"ffconcat version 1.0\nfile '{place}'\n"):
                for name in ("list.m3u8", "list.mp4"):
                    (tmp_path / name).write_text(text)
                    with pytest.raises(ValueError, match="is not a video"):
                        Video(name)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_numbered_pictures_and_a_tiff_stack_are_videos(tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number, pixels in enumerate(clips.counting(12)):
        Image.fromarray(pixels).save(folder / f"shot{number + 1}.png")
    Image.new("RGB", (5, 5)).save(folder / "cover.png")
    tifffile.imwrite(tmp_path / "stack.tif", np.array(clips.counting(12))[..., 0])
    for video in (Video(folder), Video(tmp_path / "stack.tif")):
        assert (video.fps, numbers_shown(video)) == (None, [(n, n) for n in range(12)])
    assert (find_videos(folder), Video(folder, fps=4).times[6]) == ({"frames": folder}, 1.5)
    Image.new("RGB", (5, 5)).save(folder / "shot13.png")
    with pytest.raises(ValueError, match=r"Frame 12 .* is 5 by 5"):
        list(Video(folder).read())
