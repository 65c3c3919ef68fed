import pytest

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import tracked

CORNERS = "frame,x1,y1,x2,y2,hue\n{},10,20,40,60,0.5\n9,10,20,40,60,0.5\n"


def written(tmp_path, text, ids=(0,), **options):
    (tmp_path / "in.csv").write_text(text)
    file = tables.TableFile.read(tmp_path / "in.csv")
    notes = file.write(tracked(file, ids), tmp_path / "out.txt", **options)
    return (tmp_path / "out.txt").read_text().split(), notes


@pytest.mark.parametrize("tail", ["0.9", "0.9, 1, 0.8", "0.9, -1, -1, -1"])
def test_its_own_files_keep_their_frames_and_a_row_without_an_id_is_named(tmp_path, tail):
    text = "".join(f"{frame}, -1, 10.5, 20, 30, 40, {tail}\n" for frame in (4, 3, 4))
    lines, notes = written(tmp_path, text, [0, 0, -1])
    assert lines == [f"{frame},1,10.5,20,30,40,0.9,-1,-1,-1" for frame in (3, 4)]
    assert "1 rows without an id" in notes and "frames" not in notes


@pytest.mark.parametrize("first", [0, 1, 6])
def test_a_plain_table_counts_from_zero_whichever_frame_has_the_first_row(tmp_path, first):
    lines, notes = written(tmp_path, CORNERS.format(first))
    assert lines[1] == "10,1,10,20,30,40,0.5,-1,-1,-1"
    assert "'frame' +1" in notes and "'hue': no part of" in notes


def test_the_user_may_say_that_a_table_counts_from_one(tmp_path):
    assert written(tmp_path, CORNERS.format(6), first_frame=1)[0][1].startswith("9,")
    with pytest.raises(ValueError, match="--first_frame is 1, and 'frame' holds 0"):
        written(tmp_path, CORNERS.format(0), first_frame=1, overwrite=True)


def test_shares_of_the_image_are_not_written_as_pixels(tmp_path):
    text = "frame,x,y,w,h\n0,0.5,0.5,0.2,0.4\n"
    with pytest.raises(ValueError, match="--image_size"):
        written(tmp_path, text)
    assert written(tmp_path, text, image_size=(200, 100))[0][0].startswith("1,1,80,30,40,40,")
