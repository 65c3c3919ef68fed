import numpy as np
import pytest

from alignnet_io import tables

BOXES = np.array([[0.3, 0.6, 0.1, 0.2], [0.7, 0.5, 0.2, 0.1]])
SIGNS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, 0]]) / 2


def outline(box, corners):
    return (box[:2] + SIGNS[:corners] * box[2:]).ravel()


SHAPES = {
    "box": lambda box, _: box,
    "oriented": lambda box, _: outline(box, 4),
    "triangle": lambda box, n: outline(box, 3 + 2 * n),
    "outline": lambda box, n: outline(box, 4 + n),
    "pose": lambda box, _: [*box, *box[:2] + 0.01, 0.9, *box[:2] - 0.02, 0.8],
    "pose of 3": lambda box, _: [*box, *np.c_[outline(box, 3).reshape(3, 2), [0.9] * 3].ravel()],
    "pose without scores": lambda box, _: [*box, *outline(box, 3)],
}


def write(folder, shape=SHAPES["box"], extras=lambda n: [], video="clip"):
    folder.mkdir(exist_ok=True)
    for frame in (1, 2, 10):
        lines = ([3, *shape(box, n), *extras(n)] for n, box in enumerate(BOXES))
        text = "".join(" ".join(f"{value:g}" for value in line) + "\n" for line in lines)
        (folder / f"{video}_{frame}.txt").write_text(text)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("has_score", "has_id"), [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_every_kind_of_line_gives_its_box(tmp_path, shape, has_score, has_id):
    write(tmp_path, SHAPES[shape], lambda n: [0.75] * has_score + [n + 1] * has_id)
    found = tables.read_detections(tmp_path)
    table, expected = found.table, np.c_[np.repeat([1, 2, 10], 2), np.tile(BOXES, (3, 1))]
    np.testing.assert_allclose(np.c_[found.frames, found.centres, found.sizes], expected)
    assert set(table["class_id"]) == {3}
    assert set(table.get("confidence", [])) == ({0.75} if has_score else set())
    assert set(table.get("id", [])) == ({1, 2} if has_id else set())
    assert ("kp1_x" in table) == shape.startswith("pose")


def test_a_run_of_two_videos_has_two_recordings_and_a_bad_line_is_named(tmp_path):
    write(tmp_path / "labels", video="a"), write(tmp_path / "labels", video="b")
    (tmp_path / "labels/classes.txt").write_text("cat\ndog\n")
    (tmp_path / "labels/a_0.txt").touch()
    table = tables.read_table(tmp_path)
    assert tables.read_detections(table).recordings.tolist() == [0] * 6 + [1] * 6

    (tmp_path / "labels/b_3.txt").write_text("\n0 0.5 0.5 0.1\n")
    with pytest.raises(ValueError, match=r"Line 2 of .*b_3.txt is not 'class x y width height'"):
        tables.read_table(tmp_path)


def test_a_pose_that_fills_the_image_is_no_outline(tmp_path):
    box, rng = np.array([0.45, 0.55, 0.4, 0.8]), np.random.default_rng(0)
    for frame in (1, 2):
        points = np.c_[box[:2] + rng.uniform(-0.5, 0.5, (13, 2)) * box[2:], rng.uniform(0.8, 1, 13)]
        np.savetxt(tmp_path / f"{frame}.txt", [[0, *box, *points.ravel(), 0.7]], "%g")
    found = tables.read_detections(tmp_path)
    assert len(found.columns.keypoints) == 13
    assert [*found.sizes[0], found.table["confidence"].iloc[0]] == [0.4, 0.8, 0.7]


def test_a_file_whose_name_gives_no_frame_is_named(tmp_path):
    for name in ("a_1.txt", "a_2_jpg.rf.9f3c1.txt", "a_2 copy.txt"):
        (tmp_path / name).write_text("0 0.5 0.5 0.1 0.1\n")
    file = tables.TableFile.read(tmp_path)
    assert file.table["frame"].tolist() == [1, 2] and "'a_2 copy.txt'" in file.describe()
