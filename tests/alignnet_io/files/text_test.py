import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alignnet_io.files import text

_WINDOWS = [
    "",
    "é",
    "éé",
    "ÄÖÜ Größe",
    "µm;°C\r\n1,5;2\r\n",
    "“naïve” €5",
    "1,2\n" * 900 + "piñata",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_files_read_right(encoding):
    for written in _WINDOWS:
        assert text.decode(written.encode(encoding)) == written


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_unicode_survives(written, encoding):
    assert text.decode(written.encode(encoding)) == written


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_no_byte_order_mark(encoding):
    for written in ("frame,x,y,note\n0,1.5,1200.25,µ\n", "frame,x\n0,1\n", '{"objects": []}'):
        assert text.decode(written.encode(encoding)) == written


def test_other_bytes_are_refused_by_name():
    with pytest.raises(ValueError, match=r"photo is not text.*Save it as UTF-8"):
        text.decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "photo")


@pytest.mark.parametrize("name", ["x", "xy"])
@pytest.mark.parametrize("last", ["cat", "bird"])
def test_a_stray_zero_is_refused_by_its_line_and_not_taken_for_utf_16(name, last):
    with pytest.raises(ValueError, match="line 2 holds a zero byte"):
        text.decode(f"{name},kind\n1,cat\0\n2,dog\n3,{last}\n".encode())


def test_printable_spells_out_controls_and_keeps_letters():
    assert text.printable("犬 é\x1b[2J\n\u202e\ud800") == r"犬 é\x1b[2J\n\u202e\ud800"


@pytest.mark.parametrize(
    ("word", "encoding"), [("собака", "cp1251"), ("σκύλος", "cp1253"), ("小狗", "gbk")]
)
def test_a_word_in_another_script_is_refused_and_not_garbled(word, encoding):
    with pytest.raises(ValueError, match="line 901 holds a word in another encoding"):
        text.decode(("1,2\n" * 900 + f"3,{word}\n").encode(encoding))
