import pytest

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import numbers


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "in.csv").write_text(text)
        return tmp_path / "in.csv"

    return save


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("rate,25,height,480\nframe,x,y\n0,1.5,2\n1,3,4\n", [1]),
        ("# gain 2, 30 fps\nexposure,10,20\n\nframe,x,y\n0,1.5,2\n1,3,4\n", [1, 2]),
        ("FRAME,POSITION_X,POSITION_Y\nFrame,X,Y\n,(µm),(µm)\n0,1.5,2\n1,3,4\n", [2, 3]),
        ("frame,x,y\n0,1.5,2\nframe,x,y\n1,3,4\n", [3]),
        ("frame,x,y\n0,1.5,2\n#a,b,c\n,,\n1,3,4\n", [3]),
        ("name,frame,x,y\na,0,1.5,2\nb,1,3,4\nTotal,1,4.5,6\n", [4]),
        (" ,Label,X,Y,Slice\n1,,1.5,2,0\n2,,3,4,1\n3,Mean,2,3,1\n4,SD,1,1,1\n", [4, 5]),
        ("# frame x y\n0.0e+00 1.5 2\n1.0e+00 3 4\n", []),
        ('"frame" "x" "y"\n"1" 0 1.5 2\n"2" 1 3 4\n', []),
        ("name,frame,x,y\nMax,0,1.5,2\nMax,1,3,4\n", []),
        ("name,frame,x,y\nAnn,0,1.5,2\nMax,1,3,4\n", []),
        ('name,frame,x,y\n"two\nlines",0,1.5,2\nb,1,3,4\n', []),
        (
            "Image,Nuclei,Nuclei,Cells,Cells\nImageNumber"
            + ",Location_Center_X,Location_Center_Y" * 2
            + "\n0,1.5,2,7,8\n1,3,4,8,9\n",
            [1],
        ),
    ],
)
def test_only_lines_that_are_no_rows_are_skipped(saved, text, skipped):
    assert numbers(saved(text)).tolist() == [[0, 1.5, 2], [1, 3, 4]]
    named = f"line {', '.join(map(str, skipped))}: no row"
    assert (named in tables.TableFile.read(saved(text)).describe()) == bool(skipped)


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ("frame;x;y\n0;997;5\n1;1.002;6\n", ",", 1002),
        ("frame;x;y\n0;997;5\n1;1.002;6\n", ".", 1.002),
        ('frame,x,y\n0,997,5\n1,"1,002",6\n', ".", 1002),
        ("frame;x;y\n0;997.125;0,5\n1;998.250;0,5\n", ",", 998_250),
    ],
)
def test_a_number_with_two_readings_is_refused_until_the_mark_is_given(saved, text, decimal, value):
    with pytest.raises(ValueError, match=r"'x' holds .* in line \d, .* --decimal"):
        numbers(saved(text))
    assert numbers(saved(text), decimal=decimal)[1, 1] == value


def test_another_column_may_prove_the_mark(saved):
    assert numbers(saved("frame;x;y\n0;997;5,5\n1;1.002;6\n"))[1, 1] == 1002
    assert numbers(saved("frame;x;y\n0;997;5.5\n1;1.002;6\n"))[1, 1] == 1.002


@pytest.mark.parametrize(
    "line", ["{f},{x},70,{r},200,0.8,2", "{f},-1,{x},70,{r},200,0.8", "{f},{x}.5,70,30,130,0.8"]
)
def test_boxes_without_a_header_are_not_taken_for_motchallenges(saved, line):
    rows = [line.format(f=f, x=x + f, r=x + f + 30) for f in (1, 2, 3) for x in (200, 500)]
    with pytest.raises(ValueError, match=r"Line 1 .* --header="):
        numbers(saved("\n".join(rows)))


def test_a_header_may_be_given(saved):
    found = numbers(saved("1,20,70,50,90\n"), header=["frame", "x1", "y1", "x2", "y2"])
    assert found.tolist() == [[1, 20, 70, 50, 90]]
    with pytest.raises(ValueError, match="--header has 2 names, and line 1 has 5"):
        numbers(saved("1,20,70,50,90\n"), header=["frame", "x"])


def test_a_row_of_units_says_how_long_a_frame_lasts(saved):
    text = "FRAME,POSITION_T,POSITION_X\n,(hr),(micron)\n0,0.0,1.5\n1,0.5,2.5\n"
    assert tables.read_detections(saved(text)).in_frames("2h") == 4
