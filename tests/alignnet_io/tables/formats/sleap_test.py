import numpy as np
import pytest
import sleap_io as sio

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import numbers, posed, with_ids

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


@pytest.mark.parametrize(
    ("name", "save"),
    [("a.slp", sio.save_slp), ("a.csv", sio.save_csv), ("a.analysis.h5", sio.save_analysis_h5)],
)
def test_what_sleap_io_writes_is_read_and_it_reads_the_tracks(tmp_path, name, save):
    save(project(), str(tmp_path / name))
    np.testing.assert_allclose(numbers(tmp_path / name), EXPECTED)

    file, is_text = tables.TableFile.read(tmp_path / name), name.endswith(".csv")
    path = tmp_path / ("out.csv" if is_text else "out.slp")
    file.write(with_ids(file, [0, 1, 1, 0, 0, 1]), path, format="sleap")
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
    assert tables.find_columns(file.table).recordings(file.table).tolist() == [0] * 6 + [1] * 6
    assert file.table["nose.x"][0] == pytest.approx(POSES["nose_x"][0] + 1)

    file.write(with_ids(file), tmp_path / "out.slp")
    first = sio.load_slp(str(tmp_path / "out.slp"), open_videos=False)[0]
    assert [instance.track.name for instance in first] == ["track_0", "track_1", "track_0"]


def test_added_rows_become_instances(tmp_path):
    sio.save_slp(project(), str(tmp_path / "in.slp"))
    file = tables.TableFile.read(tmp_path / "in.slp")
    tracks = with_ids(file, [0, 1]).iloc[[*range(6), 4]].assign(frame_idx=[0, 0, 1, 1, 2, 2, 7])
    file.write(tracks, tmp_path / "out.slp")
    last = sio.load_slp(str(tmp_path / "out.slp"), open_videos=False)[-1]
    assert (last.frame_idx, last[0].track.name) == (7, "track_0")
    assert last[0].numpy()[0, 0] == pytest.approx(POSES["nose_x"][4])
