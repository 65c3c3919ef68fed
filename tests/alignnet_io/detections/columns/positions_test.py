import numpy as np
import pandas as pd
import pytest

from alignnet_io.detections import Detections
from tests.alignnet_io.detections.walkers import find_columns

BOX = {"l": 100.0, "t": 50.0, "r": 140.0, "b": 170.0, "w": 40.0, "h": 120.0, "x": 120.0, "y": 110.0}


def rows(names, values=None):
    names = names.split()
    values = np.arange(1.5, len(names) + 1) if values is None else values
    return pd.DataFrame([values] * 2, columns=names).assign(frame=[1, 2])


@pytest.mark.parametrize(
    ("names", "parts", "options"),
    [
        ("xmin ymin width height", "ltwh", {}),
        ("X1 Y1 W H", "ltwh", {}),
        ("BX BY Width Height", "ltwh", {}),
        ("bbox_x bbox_y bbox_w bbox_h", "ltwh", {}),
        ("bbox_0 bbox_1 bbox_2 bbox_3", "ltwh", {}),
        ("bbox_0 bbox_1 bbox_2 bbox_3", "ltrb", {}),
        ("bbox-0 bbox-1 bbox-2 bbox-3", "tlbr", {}),
        ("bbox_x1 bbox_y1 bbox_x2 bbox_y2", "ltrb", {}),
        ("box.x1 box.y1 box.x2 box.y2", "ltrb", {}),
        ("xtl ytl xbr ybr", "ltrb", {}),
        ("x0 y0 x1 y1", "ltrb", {}),
        ("XMin XMax YMin YMax", "lrtb", {}),
        ("x_center y_center box_width box_height", "xywh", {}),
        ("x_min_px y_min_px x_max_px y_max_px", "ltrb", {}),
        ("face_x1 face_y1 face_x2 face_y2", "ltrb", {}),
        ("car_left car_top car_width car_height", "ltwh", {}),
        ("xyxy_0 xyxy_1 xyxy_2 xyxy_3", "ltrb", {}),
        ("xywh_0 xywh_1 xywh_2 xywh_3", "xywh", {}),
        ("BoundingBox_1 BoundingBox_2 BoundingBox_3 BoundingBox_4", "ltwh", {}),
        ("width height xmin ymin xmax ymax", "bbltrb", {}),
        ("x y w h", "xywh", {}),
        ("x y w h", "ltwh", {"box": "top_left"}),
        ("x y w h", "xbwh", {"box": "bottom_centre"}),
        ("x y w h", "rbwh", {"box": "bottom_right"}),
        ("left top a b", "ltwh", {"position": ["left", "top"], "size": ["a", "b"]}),
        ("a b c d", "ltrb", {"position": list("abcd"), "box": "corners"}),
    ],
)
def test_a_box_has_one_centre_and_size_in_any_form(names, parts, options):
    table = rows(names, [BOX[part] for part in parts])
    found = Detections.find(table, **options)
    assert [*found.centres[0], *found.sizes[0]] == [120, 110, 40, 120]
    assert not found.columns.features


@pytest.mark.parametrize(
    ("names", "position", "anchor"),
    [
        ("lat lng", "lng lat", "sphere"),
        ("location-long location-lat", "location-long location-lat", "sphere"),
        ("row col", "col row", "point"),
        (
            "centroid_weighted-0 centroid_weighted-1",
            "centroid_weighted-1 centroid_weighted-0",
            "point",
        ),
        ("centroid-0 centroid-1 centroid-2", "centroid-2 centroid-1 centroid-0", "point"),
        ("bbox-0 bbox-1 centroid-0 bbox-2 bbox-3 centroid-1", "centroid-1 centroid-0", "point"),
        (
            "bbox-0 bbox-1 bbox-2 bbox-3 bbox-4 bbox-5",
            "bbox-2 bbox-1 bbox-0 bbox-5 bbox-4 bbox-3",
            "corners",
        ),
        ("AreaShape_Center_X AreaShape_Center_Y AreaShape_Center_Z", None, "point"),
        ("Nuclei_Location_Center_X Nuclei_Location_Center_Y", None, "point"),
        ("POSITION_X POSITION_Y POSITION_Z", None, "point"),
        ("Centroid_X_µm Centroid_Y_µm", None, "point"),
        (
            "Location_Center_X Location_Center_Y Location_MaxIntensity_X_DNA",
            "Location_Center_X Location_Center_Y",
            "point",
        ),
        ("x_nose y_nose x_tail y_tail", None, "keypoints"),
    ],
)
def test_a_position_is_found_by_its_usual_names(names, position, anchor):
    columns = find_columns(rows(f"{names} area hue"))
    assert columns.position == tuple((position or names).split())
    assert (columns.anchor, columns.features) == (anchor, ("area", "hue"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"box": "middle"}, "box must be one of"),
        ({"box": "top_left"}, "needs two columns of position and two of size"),
        ({"box": "corners"}, "needs the columns of both corners"),
        ({"position": list("xyab")}, "at most 3 columns, or two corners"),
    ],
)
def test_a_box_that_is_not_there_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        find_columns(rows("x y a b"), **options)
