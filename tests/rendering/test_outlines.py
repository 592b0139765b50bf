import numpy as np
from scipy import ndimage

import parttrack
from tests.io.rows import rows_of
from tests.masks.shapes import box_of, ellipse, overlap, picture_of
from tests.media.clips import read_plainly, write_clip


def test_a_mask_is_tinted_and_a_hidden_neighbour_is_not(tmp_path, weights):
    shape, other = ellipse(60, 75, 45, 20, 35), ellipse(165, 30, 9, 9)
    clip = write_clip(tmp_path / "in.mp4", [picture_of([shape, other])] * 2, options={"qp": "0"})
    rows = rows_of([box_of(shape), "lost"]) + rows_of([box_of(other)] * 2, 2)
    remarks = parttrack.render(clip, rows, tmp_path / "out.mp4", outline=True, ids=[1], blur=True)
    before = read_plainly(clip)[0][1].astype(int)
    first, second = (picture.astype(int) for _, picture in read_plainly(tmp_path / "out.mp4"))
    tinted = np.abs(first - before).max(2) > 25
    below_the_label = np.s_[int(box_of(shape).y) :, :130]
    assert overlap(tinted[below_the_label], shape[below_the_label]) > 0.9
    assert np.abs(second - before)[ndimage.binary_erosion(shape, iterations=3)].mean() < 5
    steepest = [np.abs(np.diff(picture[30, 150:180, 0])).max() for picture in (first, before)]
    assert steepest[0] < 10 < 25 < steepest[1]
    assert remarks[0] == "Object 1 was lost on frame 1."
