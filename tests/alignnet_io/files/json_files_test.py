import io
import json
import math
import tracemalloc
from unittest import mock

import hypothesis
import pytest
from hypothesis import strategies as st

from alignnet_io.files import json_files
from alignnet_io.files.json_files import Cursor, JsonFile

TEXTS = st.text('[]{}"\\a,:\né', max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=6,
)
SEEDED = hypothesis.settings(max_examples=60, deadline=None, derandomize=True, database=None)


def streamed(content, chunk):
    with mock.patch.object(json_files, "_CHUNK_CHARACTERS", chunk):
        return list(Cursor(io.StringIO(content), "text").items())


@SEEDED
@hypothesis.given(st.lists(VALUES, max_size=4), st.integers(1, 9), st.sampled_from([None, 1]))
def test_records_are_the_same_wherever_the_chunks_are_cut(values, chunk, indent):
    assert streamed(json.dumps(values, indent=indent), chunk) == values


@SEEDED
@hypothesis.given(line=st.integers(0, 8), indent=st.integers(0, 9), chunk=st.integers(1, 40))
def test_the_place_of_a_stray_character_is_exact(line, indent, chunk):
    lines = ['{"a": [1, 2]}'] * 9
    lines[line] = " " * indent + '{"a": @}'
    with pytest.raises(ValueError, match=f"text, line {line + 2}, column {indent + 7}: broken"):
        streamed("[\n" + ",\n".join(lines) + "]", chunk)


def test_what_python_writes_is_read():
    missing, tag = json_files.parse(json.dumps([math.nan, 10**30 + 1]), "text")
    assert math.isnan(missing) and tag == 10**30 + 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": [1, ', "column 11: broken JSON .the file ends too early"),
        ("", "ends too early"),
        ("{} {}", "column 4: broken JSON .more follows the end"),
        ('{"a": 1, "b": 2, "b": 3}', "the key 'b' twice"),
        ("[" * 33 + "]" * 33, "limit of 32 levels"),
        ("[" * 500_000, "limit of 32 levels"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_json_is_refused(content, message):
    with pytest.raises(ValueError, match=f"^text.*{message}"):
        json_files.parse(content, "text")


def test_brackets_in_a_string_are_no_nesting():
    content = "[" * 32 + json.dumps('\\"' + "[" * 99) + "]" * 32
    assert json_files.parse(content, "text") == json.loads(content)


def test_a_list_and_lines_give_the_same_records(tmp_path):
    path = tmp_path / "a.json"
    for content in ('[{"a": 1}, {"a": 2}]', '{"a": 1}\r\n\r\n{"a": 2}\r\n'):
        path.write_text(content)
        assert list(JsonFile(path).records()) == [{"a": 1}, {"a": 2}]
    path.write_text('{"images": [1, 2], "rows": [3], "info": {"rows": [4]}}')
    assert list(JsonFile(path).records_under("rows")) == [3]
    assert dict(JsonFile(path).entries()) == json_files.read(path) == json.loads(path.read_text())


def test_a_record_is_limited_and_a_larger_file_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(json_files, "RECORD_CHARACTERS", 200_000)
    path = tmp_path / "a.json"
    path.write_text(json.dumps([["a" * 50_000]] * 200))
    tracemalloc.start()
    try:
        assert sum(1 for _ in JsonFile(path).records()) == 200
        assert tracemalloc.get_traced_memory()[1] < 0.6 * path.stat().st_size
    finally:
        tracemalloc.stop()
    path.write_text(json.dumps([["a" * 300_000]]))
    with pytest.raises(ValueError, match="one record passes the limit of 200,000 characters"):
        list(JsonFile(path).records())


def test_a_record_of_many_small_parts_is_refused_and_a_list_of_them_is_not(monkeypatch):
    monkeypatch.setattr(json_files, "RECORD_BRACKETS", 20)
    assert streamed(json.dumps([{}] * 50), chunk=8) == [{}] * 50
    with pytest.raises(ValueError, match="or 20 brackets"):
        streamed(json.dumps([[{}] * 50]), chunk=8)
