import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alignnet_io.slots import read_videos

SLOTS = np.random.default_rng(0).random((2, 3, 2, 4), np.float32)
SLOTS[0, 1, 0] = np.nan
MASK = ~np.isnan(SLOTS[..., 0])


def changed(place, value):
    slots = SLOTS.astype(float)
    slots[place] = value
    return slots


def test_nan_zeros_and_a_mask_all_mark_an_empty_slot(tmp_path):
    garbage = np.nan_to_num(SLOTS, nan=np.inf)
    np.save(tmp_path / "a.npy", SLOTS.astype(">f8"))
    np.savez_compressed(tmp_path / "b.npz", slots=garbage, mask=MASK)
    np.savez(tmp_path / "c.npz", SLOTS)
    sources = [[np.nan_to_num(SLOTS)], [garbage, MASK], *([path] for path in tmp_path.iterdir())]
    for source in sources:
        videos = read_videos(*source)
        np.testing.assert_array_equal(videos.mask, MASK)
        np.testing.assert_array_equal(videos.slots, np.nan_to_num(SLOTS))
    assert read_videos(SLOTS[0]).slots.shape == (1, 3, 2, 4)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (SLOTS[0, 0], r"must have shape .*; got \[2, 4\]"),
        (SLOTS[None], r"must have shape .*; got \[1, 2, 3, 2, 4\]"),
        (SLOTS[:, :1], "have 1 frame "),
        (SLOTS * np.nan, "Every slot is empty"),
        (changed((1, 2, 0, 3), -np.inf), r"at \[1, 2, 0, 3\] is -inf"),
        (changed((1, 2, 0, 3), 1e300), r"at \[1, 2, 0, 3\] is 1e\+300"),
        (changed((1, 2, 0, slice(1, 4)), np.nan), "Nearly every feature is NaN"),
        (SLOTS.astype(object), "object"),
        (SLOTS.astype(complex), "complex128"),
        (np.ones((2, 300, 1)), "300 slots, and the limit is 256"),
        (SLOTS[:0], "are empty"),
    ],
)
def test_a_bad_array_is_refused_in_memory_and_on_disk(array, message, tmp_path):
    np.save(tmp_path / "slots.npy", array)
    with pytest.raises(ValueError, match=message):
        read_videos(array)
    with pytest.raises(ValueError, match=f"slots.npy: .*{message}"):
        read_videos(tmp_path / "slots.npy")


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((10**5, 20, 7, 64), "3,584,000,000 bytes of numbers, and the limit is"),
        ((5, 20, 7, 64), "ends before"),
    ],
)
def test_a_file_is_judged_by_its_header_first(shape, message, tmp_path):
    with open(tmp_path / "slots.npy", "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(ValueError, match=message):
        read_videos(tmp_path / "slots.npy")


def test_a_table_is_laid_out_by_video_and_frame_without_its_ids(tmp_path):
    (tmp_path / "table.csv").write_text(
        "Video;Frame;hue;x;y;track_id\n"
        "b;10;0,5;1;2;7\nb;10;0,6;3;4;8\na;0;0,7;5;6;9\nb;15;0,8;;8;7\n"
        "b;15;;9;10;8\nb;20;0,9;11;12;8\nb;30;0,1;13;14;8\n"
    )
    videos = read_videos(tmp_path / "table.csv")
    assert videos.names == ("hue", "x", "y")
    assert videos.notes == (
        "These columns are not used: 'track_id'.",
        "Rows that are left out, as they have no position: 1.",
    )
    assert videos.complete.tolist() == [False, True, True]
    assert videos.table_rows.tolist() == [
        [[0, 1], [4, -1], [5, -1], [-1, -1], [6, -1]],
        [[2, -1], *[[-1, -1]] * 4],
    ]
    np.testing.assert_allclose(videos.slots[0, 4, 0], [0.1, 13, 14])
    assert read_videos(tmp_path / "table.csv", features=["y", "x"]).slots[1, 0, 0].tolist() == [
        6,
        5,
    ]


def test_the_other_arrays_of_an_archive_are_named(tmp_path):
    np.savez(tmp_path / "a.npz", slots=SLOTS, visible=MASK)
    assert read_videos(tmp_path / "a.npz").notes == ("These arrays are not used: 'visible'.",)


def test_a_column_that_looks_like_videos_is_pointed_out():
    table = pd.DataFrame({"frame": [0, 1, 0, 1], "well": list("aabb"), "x": [1.5, 2, 3, 4]})
    with pytest.warns(UserWarning, match="--by=well"):
        assert read_videos(table).slots.shape == (1, 2, 2, 1)
    assert read_videos(table, by="well").slots.shape == (2, 2, 1, 1)


def test_a_long_pause_in_a_table_takes_little_room():
    table = pd.DataFrame({"frame": [1, 2, 3, 10**9], "x": [1.5, 2, 3, 4], "y": 0.5})
    assert np.flatnonzero(read_videos(table).mask).tolist() == [0, 1, 2, 12]


def test_a_role_needs_a_table_and_a_mask_an_array():
    with pytest.raises(ValueError, match="`ignore` names columns of a table"):
        read_videos(SLOTS, ignore=["id"])
    with pytest.raises(ValueError, match="`mask` is for an array"):
        read_videos(pd.DataFrame({"frame": [1, 2], "x": [1, 2]}), MASK)


@given(st.integers(1, 12), st.integers(2, 30))
def test_every_sighting_is_learned_from_or_held_out_and_none_is_both(count, time):
    slots = np.arange(1, count * time * 2 + 1).reshape(count, time, 2, 1)
    learned_from, held_out = read_videos(slots).split()
    assert 0 < len(held_out.sightings) <= len(learned_from.sightings)
    assert learned_from.sightings.max() < held_out.sightings.max()
    both = np.r_[learned_from.sightings, held_out.sightings]
    np.testing.assert_array_equal(np.sort(both, axis=None), slots.ravel())
