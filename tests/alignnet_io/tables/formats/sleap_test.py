from unittest import mock

import h5py
import numpy as np
import pytest
import sleap_io as sio
from PIL import Image

from alignnet_io import tables
from alignnet_io.detections import Tracks
from tests.alignnet_io.detections.walkers import halfway, numbers, posed, tracked

POSES = posed(frames=3, objects=2)
EXPECTED = POSES.drop(columns=["nose_score", "tail_score"]).assign(score=0.5).to_numpy()


def project(videos=1):
    skeleton, tracks = sio.Skeleton(["nose", "tail"]), [sio.Track("ann"), sio.Track("bob")]
    frames = []
    for video in (sio.Video(f"{n}.mp4", open_backend=False) for n in range(videos)):
        for number, animals in enumerate(POSES.to_numpy()[:, 1:].reshape(3, 2, 2, 3)):
            instances = [
                sio.PredictedInstance.from_numpy(
                    points[:, :2], skeleton, point_scores=points[:, 2], score=0.5, track=track
                )
                for points, track in zip(animals, tracks, strict=True)
            ]
            frames.append(sio.LabeledFrame(video, number, instances))
    return sio.Labels(frames)


def save_project(path, labels=None):
    sio.save_slp(labels or project(), str(path))
    return path


@pytest.mark.parametrize(
    ("name", "save"),
    [("a.slp", sio.save_slp), ("a.csv", sio.save_csv), ("a.analysis.h5", sio.save_analysis_h5)],
)
def test_what_sleap_io_writes_is_read_and_it_reads_the_tracks(tmp_path, name, save):
    save(project(), str(tmp_path / name))
    np.testing.assert_allclose(numbers(tmp_path / name), EXPECTED)

    file, is_text = tables.TableFile.read(tmp_path / name), name.endswith(".csv")
    path = tmp_path / ("out.csv" if is_text else "out.slp")
    file.write(tracked(file, [0, 1, 1, 0, 0, 1]), path, format="sleap")
    labels = sio.load_csv(str(path)) if is_text else sio.load_slp(str(path), open_videos=False)
    found = [i.numpy()[0, 0] for frame in labels for i in frame if i.track.name == "track_0"]
    np.testing.assert_allclose(found, POSES["nose_x"][[0, 3, 4]])


def test_videos_are_recordings_and_a_correction_replaces_its_prediction(tmp_path):
    labels = project(videos=2)
    old = labels[0].instances[0]
    mended = sio.Instance.from_numpy(old.numpy() + 1, old.skeleton, old.track, from_predicted=old)
    labels[0].instances.append(mended)
    sio.save_slp(labels, str(tmp_path / "in.slp"))
    file = tables.TableFile.read(tmp_path / "in.slp")
    assert tables.read_detections(file.table).recordings.tolist() == [0] * 6 + [1] * 6
    assert file.table["nose.x"][0] == pytest.approx(POSES["nose_x"][0] + 1)

    file.write(tracked(file), tmp_path / "out.slp")
    first = sio.load_slp(str(tmp_path / "out.slp"), open_videos=False)[0]
    assert [instance.track.name for instance in first] == [
        old.track.name,
        "track_1",
        old.track.name,
    ]


def test_added_rows_become_instances(tmp_path):
    labels = project()
    labels[2].frame_idx = 3
    file = tables.TableFile.read(save_project(tmp_path / "in.slp", labels))
    file.write(halfway(tracked(file, [0, 1]), 2, 4), tmp_path / "out.slp")
    last = sio.load_slp(str(tmp_path / "out.slp"), open_videos=False)[-1]
    assert (last.frame_idx, last[0].track.name) == (2, "track_0")
    assert last[0].numpy()[0, 0] == pytest.approx(POSES["nose_x"][[2, 4]].mean())


def test_a_package_keeps_its_pictures(tmp_path):
    names = [str(tmp_path / f"{shade}.png") for shade in range(3)]
    for shade, name in enumerate(names):
        Image.new("L", (4, 4), 50 * shade).save(name)
    labels = project()
    labels.replace_videos(new_videos=[sio.Video.from_filename(names)])
    frames = [(labels.video, n) for n in range(3)]
    sio.save_slp(labels, str(tmp_path / "in.pkg.slp"), embed=frames, verbose=False)
    file = tables.TableFile.read(tmp_path / "in.pkg.slp")
    file.write(tracked(file, [0, 1]), tmp_path / "out.pkg.slp")
    for path in set(tmp_path.iterdir()) - {tmp_path / "out.pkg.slp"}:
        path.unlink()
    assert [f.image.max() for f in sio.load_slp(str(tmp_path / "out.pkg.slp"))] == [0, 50, 100]


def test_the_video_of_an_analysis_file_is_never_looked_for(tmp_path):
    sio.save_analysis_h5(project(), str(tmp_path / "in.h5"))
    with mock.patch.object(sio.Video, "exists") as exists, mock.patch.object(sio.Video, "open"):
        file = tables.TableFile.read(tmp_path / "in.h5")
        file.write(tracked(file), tmp_path / "out.slp")
    assert not exists.called
    assert sio.load_slp(str(tmp_path / "out.slp"), open_videos=False).video.filename == "0.mp4"


def test_a_file_that_refers_to_another_is_refused(tmp_path):
    with h5py.File(save_project(tmp_path / "in.slp"), "a") as file:
        file["more"] = h5py.ExternalLink("other.h5", "/")
    with pytest.raises(ValueError, match="'more' is kept in another file"):
        tables.read_table(tmp_path / "in.slp")


def test_scikit_images_rows_and_columns_become_y_and_x(tmp_path):
    (tmp_path / "in.csv").write_text("frame,centroid-0,centroid-1,area\n0,7.5,90.5,3.5\n")
    file = tables.TableFile.read(tmp_path / "in.csv")
    assert "'area'" in file.write(tracked(file), tmp_path / "out.csv", format="sleap")
    assert sio.load_csv(str(tmp_path / "out.csv"))[0][0].numpy().tolist() == [[90.5, 7.5]]


def test_a_users_instance_is_known_and_doubts_become_suggestions(tmp_path):
    labels = project()
    old = labels[0].instances[0]
    labels[0].instances[0] = sio.Instance.from_numpy(old.numpy(), old.skeleton, sio.Track("Ada"))
    labels.update()
    sio.save_slp(labels, str(tmp_path / "in.slp"))
    file = tables.TableFile.read(tmp_path / "in.slp")
    detections = tables.read_detections(file.table)
    assert detections.known_names.tolist() == ["Ada"] + [None] * 5

    confidence = np.array([1, 1, 1, 1, 0.25, 1])
    file.write(Tracks(detections, np.arange(6) % 2, confidence), tmp_path / "out.slp")
    written = sio.load_slp(str(tmp_path / "out.slp"), open_videos=False)
    assert [each.frame_idx for each in written.suggestions] == [written[2].frame_idx]
    scores = [(each.track.name, each.tracking_score) for each in written[2]]
    assert scores == [("Ada", 0.25), ("track_1", 1)]
