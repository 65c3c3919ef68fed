import pytest

from alignnet_io.tables.text import delimited


@pytest.mark.parametrize(
    ("text", "separator", "last"),
    [
        ("t;tags\n0;a|b|c\n1;a|b|c\n", ";", ["1", "a|b|c"]),
        ("t x y\n0 10,5 4,6\n1  7,25 8,1 \n", " ", ["1", "7,25", "8,1"]),
        ("Results of the run\nBy Ann, on Monday\n\nt;x\n0;1,5\n", ";", ["0", "1,5"]),
        ('t,box\n0,"[1; 2; 3]"\n1,"[4; 5; 6]"\n', ",", ["1", "[4; 5; 6]"]),
        ('t,x,note\n0,1,5" nail\n1,2,"two\nlines"\n', ",", ["1", "2", "two\nlines"]),
    ],
)
def test_a_title_or_a_cell_with_other_separators_does_not_mislead(text, separator, last):
    found, rows = delimited.split(text, "\t;|, ")
    assert (found, rows[-1][1]) == (separator, last)


def test_a_row_has_the_number_of_its_first_line():
    _, rows = delimited.split('sep=;\na;b\n\n;\n1;"x\ny"\n2;z\n')
    assert rows == [(2, ["a", "b"]), (5, ["1", "x\ny"]), (7, ["2", "z"])]


@pytest.mark.parametrize("ending", ['"', "fine"])
def test_a_quote_that_swallows_rows_is_refused(ending):
    with pytest.raises(ValueError, match=r"Line 3 cannot be read.* quote left open"):
        delimited.split(f't,x,note\n0,1,fine\n1,2,"\n2,3,fine\n3,4,{ending}\n')
