"""One table gives the same ids, however it is written."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alignnet_io import tables
from tests.tf_alignnet.tracking import scenes

VISIBLE = np.random.default_rng(0).random((16, 6)) > 0.1
ROWS = scenes.table(100 + (4 * scenes.walkers(16, 6, spacing=40)).round() / 4, VISIBLE)
N, X, Y = ROWS["frame"], ROWS["x"], ROWS["y"]
W, H = 4.0 + ROWS["true_id"] % 2, 8.0 + N % 2
LEFT, TOP, RIGHT, BOTTOM = X - W / 2, Y - H / 2, X + W / 2, Y + H / 2
DATES = pd.Timestamp("2024-05-31 23:59:55") + pd.to_timedelta(N / 2, unit="s")

TIMES = [
    {"frame": N},
    {"Frame No.": N + 1001},
    {"image": N.map("img_{:04}.png".format)},
    {"time_ms": 500 * N},
    {"Time (s)": N / 2 + ROWS.groupby("frame").cumcount() / 1024},
    {"timestamp": DATES.dt.strftime("%Y-%m-%dT%H:%M:%S.%fZ")},
    {"time": DATES.dt.strftime("%H:%M:%S.%f")},
    {"stamp": 1_717_199_995 * 10**9 + N * 500_000_000},
]
BOXES = [
    {"cx": X, "cy": Y, "w": W, "h": H},
    {"Height": H, "Width": W, "Top": TOP, "Left": LEFT},
    {"bbox_x": LEFT, "bbox_y": TOP, "bbox_w": W, "bbox_h": H},
    {"box.x1": LEFT, "box.y1": TOP, "box.x2": RIGHT, "box.y2": BOTTOM},
    {"xtl": LEFT, "ytl": TOP, "xbr": RIGHT, "ybr": BOTTOM},
    {"bbox-0": TOP, "bbox-1": LEFT, "bbox-2": BOTTOM, "bbox-3": RIGHT},
    {"xyxy": list(map(str, np.c_[LEFT, TOP, RIGHT, BOTTOM].tolist()))},
]
TEXT = st.fixed_dictionaries(
    {
        "marks": st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|."]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "ending": st.sampled_from(["\n", "\r\n", "\r"]),
        "title": st.sampled_from(["", "Mäuse\n\n", "# camera 2\n"]),
        "quoting": st.sampled_from([0, 1]),
    }
)


def save(table, path, *, marks, encoding, ending, title, quoting):
    options = {"index": False, "sep": marks[0], "decimal": marks[1], "quoting": quoting}
    if path.suffix == ".csv":
        text = title + table.to_csv(lineterminator="\n", **options)
        path.write_bytes(text.replace("\n", ending).encode(encoding))
    elif path.suffix == ".gz":
        table.to_csv(path, **options)
    elif path.suffix == ".json":
        path.write_text(json.dumps(table.to_dict("records")))
    else:
        (table.to_excel if path.suffix == ".xlsx" else table.to_parquet)(path, index=False)


@pytest.mark.filterwarnings("error::alignnet_io.tables.DoubtfulTracksWarning")
@settings(max_examples=15)
@given(
    time=st.sampled_from(range(len(TIMES))),
    box=st.sampled_from(range(len(BOXES))),
    suffix=st.sampled_from([".csv", ".csv", ".csv.gz", ".xlsx", ".json", ".parquet"]),
    text=TEXT,
)
def test_every_spelling_gives_the_true_ids(untrained, tmp_path_factory, time, box, suffix, text):
    table = pd.DataFrame({"note": "é", **BOXES[box], **TIMES[time]})
    save(table, path := tmp_path_factory.mktemp("spelling") / f"in{suffix}", **text)
    read = tables.read_table(path)
    ids = untrained.fit(read).track(read)["track_id"]
    assert pd.factorize(ids)[0].tolist() == pd.factorize(ROWS["true_id"])[0].tolist()
