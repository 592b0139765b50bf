import numpy as np
import pytest

from parttrack.evaluation.labels import read_regions

NOTHING = [np.nan] * 4


def read(tmp_path, text, **options):
    path = tmp_path / "labels.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_regions(path, **options)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,30,40\nNaN,NaN,NaN,NaN\n-5,6,7,8\n",
        "1.5\t2\t30\t40\nnan\n-5 6  7 8",
        "\ufeff1.5, 2, 30, 40\r\nnan,\tnan,\tnan,\tnan\r\n\r\n-5,6,7,8,\r\n,,,\r\n",
        "1,5;2;30;40\nNaN;NaN;NaN;NaN\n−5;6;7;8\n",
        "1,5\t2\t30\t40\nNaN\n-5\t6\t7\t8\n",
        'Mouse 3, cage B\n\nX,Y,W,H\n"1.5","2","30","40"\nNaN\n# checked\n-5,6,7,8e0\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    np.testing.assert_equal(read(tmp_path, text), [[1.5, 2, 30, 40], NOTHING, [-5, 6, 7, 8]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,4\n1,2,3\n", "line 2: a box is four numbers"),
        ("1,2,3,4\n\n1,two,3,4\n", "line 3: 'two' is not a number"),
        ("#REF!,2,3,4\n", "line 1: '#REF!' is not a number"),
        ("1,5,2,5,30,5,40,5\n", "line 1: a box is four numbers"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "line 1: the columns must be"),
        ("y,x,h,w\n1,2,3,4\n", "line 1: the columns must be"),
        ("1,2,3,4".encode("utf-16-le"), "not a text file"),
    ],
)
def test_faults_name_their_line(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_polygons_and_codes(tmp_path):
    regions = read(tmp_path, "10,5,20,10,15,30,4,12\n0\nm0,0,0,0,0\n", shapes=True)
    np.testing.assert_equal(regions, [[4, 5, 16, 25], NOTHING, NOTHING])


def test_a_mask_gives_the_bounds_of_its_pixels(tmp_path):
    rng = np.random.default_rng(0)
    masks = [mask for mask in rng.random((200, 4, 5)) < 0.15 if mask.any()]
    lines, expected = [], []
    for mask in masks:
        edges = np.flatnonzero(np.diff(mask.ravel(), prepend=False, append=False))
        lines.append("m100,50,5,4," + ",".join(map(str, np.diff(edges, prepend=0))))
        rows, columns = np.nonzero(mask)
        expected.append(
            [100 + columns.min(), 50 + rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
        )
    assert read(tmp_path, "\n".join(lines), shapes=True).tolist() == expected


@pytest.mark.parametrize("text", ["1,1,10,20,30,40,0.9,-1,-1,-1", "0,1,10,20,30,40"])
def test_a_line_with_frame_and_id_is_not_a_polygon(tmp_path, text):
    with pytest.raises(ValueError, match="line 1: a box is four numbers"):
        read(tmp_path, text, shapes=True)
