import geff
import numpy as np
import pytest
import tifffile
from PIL import Image

from alignnet_io.detections import Detections, Tracks
from alignnet_io.media.masks import Masks
from alignnet_io.tables.formats import geff as graphs


def colony():
    """[5, 12, 20]: a cell that is missed in frame 1, and divides in frame 3."""
    masks = np.zeros((5, 12, 20), np.uint16)
    masks[0, 2:6, 8:12], masks[2, 3:7, 8:12] = 7, 900
    masks[3:, 3:7, 2:6], masks[3:, 3:7, 14:18] = 1, 2
    return masks


def tracks_of(masks):
    ids, parents = np.array([0, 0, 1, 2, 1, 2]), np.array([-1, -1, 0, 0, 0, 0])
    return Tracks(Detections.find(masks.table()), ids, np.ones(6), parents)


def _as_folder(path, masks):
    path.mkdir()
    for number, frame in enumerate(masks):
        if frame.ndim == 2:
            Image.fromarray(frame).save(path / f"t{number}.png")
        else:
            tifffile.imwrite(path / f"t{number}.tif", frame, photometric="minisblack")


def _appended(path, masks):
    for frame in masks:
        tifffile.imwrite(path, frame, append=True, photometric="minisblack")


def _for_imagej(path, masks):
    axes = "TZYX" if masks.ndim > 3 else "TYX"
    tifffile.imwrite(path, masks, imagej=True, compression="zlib", metadata={"axes": axes})


WRITERS = {
    "plain.tif": lambda path, m: tifffile.imwrite(path, m, photometric="minisblack"),
    "packed.tif": _for_imagej,
    "appended.tif": _appended,
    "array.npy": lambda path, m: np.save(path, m.astype(np.int64)),
    "folder": _as_folder,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("is_deep", [False, True])
def test_each_region_is_a_row(tmp_path, name, is_deep):
    labels = np.stack([0 * colony(), colony(), colony()], axis=1) if is_deep else colony()
    WRITERS[name](tmp_path / name, labels)
    masks = Masks(tmp_path / name)
    table, rest = masks.table(), [1.5, 32] if is_deep else [16]
    assert masks.are_masks
    assert table["frame"].tolist() == [0, 2, 3, 3, 4, 4]
    assert table.iloc[1].tolist() == [2, 900, 9.5, 4.5, *rest]


def test_a_binary_mask_is_cut_into_its_pieces(tmp_path):
    np.save(tmp_path / "a.npy", colony() > 0)
    assert Masks(tmp_path / "a.npy").table()["x"].tolist() == [9.5, 9.5, 3.5, 15.5, 3.5, 15.5]


@pytest.mark.parametrize("shape", [(9, 30, 30), (9, 12, 2), (9, 30, 30, 3)])
def test_pictures_and_arrays_of_slots_are_no_masks(tmp_path, shape):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).integers(6, size=shape))
    assert not Masks(tmp_path / "a.npy").are_masks


def test_the_challenges_labels_have_no_gaps(tmp_path):
    np.save(tmp_path / "a.npy", colony())
    masks, folder = Masks(tmp_path / "a.npy"), tmp_path / "RES"
    masks.write_ctc(tracks_of(masks), folder)
    assert (folder / "res_track.txt").read_text() == "1 0 0 0\n2 3 4 4\n3 3 4 4\n4 2 2 1\n"
    written = np.array([tifffile.imread(folder / f"mask00{number}.tif") for number in range(5)])
    expected = np.select([colony() == old for old in (7, 900, 1, 2)], [1, 4, 2, 3])
    assert (written.dtype, written.tolist()) == (np.uint16, expected.tolist())
    (folder / "mine.txt").touch()
    with pytest.raises(FileExistsError, match="other files"):
        masks.write_ctc(tracks_of(masks), folder, overwrite=True)


def test_geff_has_an_edge_for_each_link_and_each_daughter(tmp_path):
    np.save(tmp_path / "a.npy", colony())
    for overwrite in (False, True):
        graphs.write(tracks_of(Masks(tmp_path / "a.npy")), tmp_path / "a.geff", overwrite=overwrite)
    graph, _ = geff.read(tmp_path / "a.geff", backend="networkx")
    assert sorted(graph.edges) == [(0, 1), (1, 2), (1, 3), (2, 4), (3, 5)]
    assert [graph.nodes[1][name] for name in ("t", "x", "mask_label")] == [2, 9.5, 900]
