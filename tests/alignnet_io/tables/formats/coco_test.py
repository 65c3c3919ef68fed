import json

import pytest

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import with_ids

RESULTS = [
    {"image_id": n, "category_id": 1, "bbox": [10 + n, 20, 30, 40], "score": 0.5} for n in (7, 8)
]


def read(tmp_path, content):
    (tmp_path / "in.json").write_text(content if isinstance(content, str) else json.dumps(content))
    return tables.TableFile.read(tmp_path / "in.json")


def test_results_keep_their_boxes_and_gain_ids(tmp_path):
    file = read(tmp_path, RESULTS)
    file.write(with_ids(file, [4]), tmp_path / "out.json")
    file.write(with_ids(file, [4]), tmp_path / "out.txt")
    added = {"track_id": 4, "track_confidence": 0.5}
    assert json.loads((tmp_path / "out.json").read_text()) == [r | added for r in RESULTS]
    assert (tmp_path / "out.txt").read_text().startswith("7,5,17,20,30,40,0.5,")


def test_images_give_the_video_and_the_frame_and_keypoints_are_triples(tmp_path):
    images = [{"id": n, "video_id": n, "frame_id": 2 * n} for n in (7, 8)]
    posed = [r | {"keypoints": [15, 25, 2, 0, 0, 0]} for r in RESULTS]
    found = tables.read_detections(read(tmp_path, {"images": images, "annotations": posed}).table)
    assert (found.columns.by, found.frames.tolist()) == (("video_id",), [14, 16])
    assert found.columns.keypoints == (["kp0_x", "kp0_y"], ["kp1_x", "kp1_y"])


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_json_lines_may_have_nested_fields(tmp_path, ending):
    box = {"x1": 1.5, "y1": 2, "x2": 3, "y2": 4}
    file = read(tmp_path, ending.join(json.dumps({"frame": n, "box": box}) for n in (1, 2)))
    assert tables.read_detections(file.table).values.tolist() == [[1.5, 2, 3, 4]] * 2


def test_added_rows_become_records(tmp_path):
    file = read(tmp_path, RESULTS)
    tracks = with_ids(file, [4]).iloc[[0, 1, 1]].assign(image_id=[7, 8, 9], bbox_x=[17, 18, 19.5])
    tracks = tracks.assign(score=[0.5, 0.5, None], filled=[False, False, True])
    file.write(tracks, tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())[2] == {
        **{"image_id": 9, "category_id": 1, "bbox": [19.5, 20, 30, 40], "score": None},
        **{"track_id": 4, "track_confidence": 0.5, "filled": True},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("[]", "has no rows"),
        ('{"a": 1}', "Expected a list of records"),
        ('[{"image_id": 1},\n{', "Line 2 is not JSON"),
        ('[{"image_id": 1, "bbox": [1, 2]}]', r"row 0 is not \[x, y, width, height\]"),
        ('[{"a": ' + "[" * 20 + "]" * 20 + "}]", "nested deeper than the limit"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)
