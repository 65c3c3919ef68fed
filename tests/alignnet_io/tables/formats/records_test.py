import json

import pytest
from pycocotools.coco import COCO

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import halfway, tracked

RESULTS = [
    {"image_id": n, "category_id": 1, "bbox": [10 + n, 20, 30, 40], "score": 0.5} for n in (7, 8)
]


def read(tmp_path, content):
    (tmp_path / "in.json").write_text(content if isinstance(content, str) else json.dumps(content))
    return tables.TableFile.read(tmp_path / "in.json")


def test_results_keep_their_boxes_and_gain_ids(tmp_path):
    file = read(tmp_path, RESULTS)
    file.write(tracked(file, [4]), tmp_path / "out.json")
    file.write(tracked(file, [4]), tmp_path / "out.txt")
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


def test_cocos_own_tools_read_the_records_of_filled_rows(tmp_path):
    results = [RESULTS[0], RESULTS[1] | {"image_id": 9, "bbox": [20, 20, 30, 40]}]
    file = read(tmp_path, results)
    file.write(halfway(tracked(file, [4]), 0, 1), tmp_path / "out.json")
    truth = COCO()
    truth.dataset = {
        "images": [{"id": n} for n in (7, 8, 9)],
        "categories": [{"id": 1}],
        "info": {},
    }
    truth.createIndex()
    loaded = truth.loadRes(str(tmp_path / "out.json"))
    [added] = loaded.loadAnns(loaded.getAnnIds(imgIds=8, catIds=1))
    assert (added["bbox"], added["score"], added["track_id"]) == ([18, 20, 30, 40], 0.125, 4)


def test_numbered_file_names_give_the_frames_whatever_the_order_of_the_ids(tmp_path):
    images = [{"id": i, "file_name": f"v/{n:03}.jpg"} for i, n in ((7, 3), (8, 1), (5, 2))]
    records = [r | {"id": n, "area": 1, "segmentation": [[1, 2]]} for n, r in enumerate(RESULTS)]
    file = read(tmp_path, {"info": {"year": 1}, "annotations": records, "images": images})
    tracks = halfway(tracked(file, [0]), 1, 0)
    assert tracks.detections.frames.tolist() == [3, 1, 2]
    assert "'segmentation'" in file.write(tracks, tmp_path / "out.csv")
    file.write(tracks, tmp_path / "out.json")
    document = COCO(tmp_path / "out.json")
    assert (document.dataset["info"], document.dataset["images"]) == ({"year": 1}, images)
    assert [(r["id"], r["area"]) for r in document.imgToAnns[5]] == [(2, 1200)]


def test_a_filled_record_is_nested_as_the_others_are(tmp_path):
    file = read(tmp_path, [{"frame": n, "at": {"x": n / 2, "y": 1.5}, "hue": 3.5} for n in (1, 3)])
    file.write(halfway(tracked(file, [0]), 0, 1), tmp_path / "out.jsonl")
    added = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[2])
    assert (added["frame"], added["at"], added["hue"]) == (2, {"x": 1, "y": 1.5}, None)
    with pytest.raises(ValueError, match="unchanged and in their order"):
        file.write(tracked(file).table[::-1], tmp_path / "sorted.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("[]", "has no rows"),
        ("[1]", "Expected a list of records"),
        ('[{"image_id": 1},\n{', "line 2"),
        ('[{"image_id": 1, "bbox": [1, 2]}]', r"row 0 is not \[x, y, width, height\]"),
        ('[{"a": ' + "[" * 20 + "]" * 20 + "}]", "nested deeper than the limit"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)
