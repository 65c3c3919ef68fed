import numpy as np
import pytest

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import numbers

BOXES = np.array([[0.3, 0.6, 0.1, 0.2], [0.7, 0.5, 0.2, 0.1]])
SIGNS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, 0]]) / 2


def outline(box, corners):
    return (box[:2] + SIGNS[:corners] * box[2:]).ravel()


SHAPES = {
    "box": lambda box, _: box,
    "oriented": lambda box, _: outline(box, 4),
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
@pytest.mark.parametrize("has_score", [False, True])
@pytest.mark.parametrize("has_id", [False, True])
def test_every_kind_of_line_gives_its_box(tmp_path, shape, has_score, has_id):
    write(tmp_path, SHAPES[shape], lambda n: [0.75] * has_score + [n + 1] * has_id)
    table = tables.read_table(tmp_path)
    expected = np.c_[np.repeat([1, 2, 10], 2), np.tile(BOXES, (3, 1))]
    np.testing.assert_allclose(numbers(tmp_path)[:, :5], expected)
    assert set(table["class_id"]) == {3}
    assert set(table.get("confidence", [])) == ({0.75} if has_score else set())
    assert set(table.get("id", [])) == ({1, 2} if has_id else set())
    assert ("kp1_x" in table) == shape.startswith("pose")


def test_a_run_of_two_videos_has_two_recordings_and_a_bad_line_is_named(tmp_path):
    write(tmp_path / "labels", video="a"), write(tmp_path / "labels", video="b")
    (tmp_path / "labels/classes.txt").write_text("cat\ndog\n")
    (tmp_path / "labels/a_0.txt").touch()
    table = tables.read_table(tmp_path)
    assert tables.find_columns(table).recordings(table).tolist() == [0] * 6 + [1] * 6

    (tmp_path / "labels/b_3.txt").write_text("\n0 0.5 0.5 0.1\n")
    with pytest.raises(ValueError, match=r"Line 2 of .*b_3.txt is not 'class x y width height'"):
        tables.read_table(tmp_path)
