import datetime

import numpy as np
import pandas as pd
import pytest

from alignnet_io.detections.columns import times


def read(cells, name="timestamp", **others):
    return times.read(pd.DataFrame({name: cells, **others}), name)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-05-31T23:59:59.5", "2024-06-01T00:00:01"],
        ["2024-05-31 23:59:59,5Z", "2024-06-01T02:00:01+02:00"],
        ["2024/05/31 23:59:59.500", "2024/06/01 00:00:01"],
        ["31.05.2024 23:59:59.5", "1.6.2024 0:00:01"],
        ["5/31/24 11:59:59.5 PM", "6/1/24 12:00:01 AM"],
        ["01/02/2024 10:00:00", "01/02/2024 10:00:01.5"],
        ["31 May 2024 23:59:59.5", "1 Jun 2024 00:00:01"],
        ["9:59:59.5", "10:00:01"],
        ["23:59:59.5", "00:00:01"],
        ["11:59:59.5 am", "12:00:01 pm"],
        ["59:59.5", "60:01.0"],
        ["0 days 00:00:01", "0 days 00:00:02.500000"],
        ["23:59:59.5", "1 day, 0:00:01"],
        [datetime.time(1, 0, 0), datetime.time(1, 0, 1, 500_000)],
        pd.to_datetime([0, 1500], unit="ms", utc=True),
        *([1_717_000_000 * 10**k, 17_170_000_015 * 10**k / 10] for k in (0, 3, 6, 9)),
    ],
)
def test_every_spelling_gives_the_same_interval(cells):
    values, unit = read(cells)
    assert np.diff(values) * unit == pytest.approx([1.5], abs=1e-5)


def test_a_date_beside_clock_times_gives_their_day():
    values, _ = read(["10:00", "10:00"], "Time", Date=["2024-01-01", "2024-01-03"])
    assert np.diff(values) == [2 * 86_400]


@pytest.mark.parametrize(
    ("name", "cells", "unit"),
    [
        ("time_ms", [0, 40], 1e-3),
        ("t [min]", [0, 5], 60),
        ("time", [0, 0.04], 1),
        ("time", [0, 40], None),
        ("frame", [0, 0.5], None),
    ],
)
def test_the_unit_comes_from_the_name_or_from_fractions(name, cells, unit):
    assert read(cells, name).unit == unit


def test_numbered_file_names_are_frames():
    assert read(["run2/img_009.png", "run2/img_10.jp2"], "image").values.tolist() == [9, 10]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "02/02/2024"], "'02/02/2024' in row 1, where the day or the month"),
        (["2024-01-01", "2024-13-45"], "'2024-13-45' in row 1, which cannot be read"),
        (["2024-01-01", "17", "2024-01-02"], "'17' in row 1"),
        (["10:00:00:12", "10:00:00:13"], "no number, date or clock time"),
        (["06:00", "14:00", "22:00", "05:00"], "'05:00' in row 3, which may be on the same day"),
        (["10:00", ""], "empty in row 1"),
    ],
)
def test_a_time_that_is_unclear_is_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        read(cells)


def test_an_age_is_frames_or_a_duration():
    ages = [30, "30", "500 ms", "1.5min", datetime.timedelta(hours=1), None]
    assert list(map(times.checked_age, ages)) == [30, 30, "0.5s", "90s", "3600s", None]
    for bad in (-1, 2.5, "2 parsecs", "-2s"):
        with pytest.raises(ValueError, match="max_age must be"):
            times.checked_age(bad)
