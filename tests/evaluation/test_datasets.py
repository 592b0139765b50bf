import json
import sys
from importlib.resources import files
from pathlib import PureWindowsPath

import numpy as np
import pytest

from parttrack.evaluation.datasets import _named_apart, find_sequences
from parttrack.evaluation.published_ranges import uav_range
from parttrack.evaluation.sequences import LabelledSequence
from tests.evaluation.layouts import write_images, write_video

NOTHING = [np.nan] * 4


def label(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{row}\n" for row in rows))


def positions(sequence):
    return [int(frame[0, 0, 0]) for frame in sequence.frames()]


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mp4", np.zeros((5, 24, 32, 3), np.uint8))


def test_otb_counts_from_one_and_may_label_two_objects(tmp_path):
    for name in ("Jogging", "Human4"):
        write_images(tmp_path / name / "img", 2)
        label(tmp_path / name / "groundtruth_rect.2.txt", ["5\t6\t7\t8", "0,0,0,0"])
    label(tmp_path / "Jogging/groundtruth_rect.1.txt", ["1,1,9,9"] * 2)
    label(tmp_path / "Human4/groundtruth_rect.1.txt", [])
    sequences = find_sequences([tmp_path])
    assert [one.name for one in sequences] == ["Human4", "Jogging.1", "Jogging.2"]
    np.testing.assert_equal(sequences[2].truth, [[4, 5, 7, 8], NOTHING])
    assert sequences[2].unscored == 1


@pytest.mark.parametrize(
    ("name", "images", "rows", "first_image", "first_row", "length"),
    [
        ("David", 770, 471, 299, 0, 471),
        ("David", 471, 471, 0, 0, 471),
        ("Football1", 81, 74, 0, 0, 74),
        ("Tiger1", 354, 354, 5, 5, 349),
        ("Tiger1", 349, 349, 0, 0, 349),
    ],
)
def test_otb_frame_ranges(tmp_path, name, images, rows, first_image, first_row, length):
    write_images(tmp_path / name / "img", images)
    label(tmp_path / name / "groundtruth_rect.txt", [f"{row + 1},1,9,9" for row in range(rows)])
    (sequence,) = find_sequences([tmp_path])
    assert positions(sequence) == [(first_image + index) % 256 for index in range(length)]
    assert sequence.truth[0, 0] == first_row


@pytest.mark.parametrize("rows", [2, 4])
def test_any_other_mismatch_names_the_sequence(tmp_path, rows):
    write_images(tmp_path / "Walker/img", 3)
    label(tmp_path / "Walker/groundtruth_rect.txt", ["1,1,9,9"] * rows)
    with pytest.raises(ValueError, match=f"Walker has 3 frames, but .* has {rows} boxes"):
        find_sequences([tmp_path])


def test_vot_counts_from_zero(tmp_path):
    write_images(tmp_path / "ants/color", 2, "{:08d}.jpg")
    label(tmp_path / "ants/groundtruth_queen.txt", ["2,3,9,3,9,8,2,8", "0"])
    label(tmp_path / "ants/groundtruth_worker.txt", ["m4,5,2,2,0,4", "1,2,3,4"])
    queen, worker = find_sequences([tmp_path])
    assert (queen.name, worker.name) == ("ants.queen", "ants.worker")
    np.testing.assert_equal(queen.truth, [[2, 3, 7, 5], NOTHING])
    assert worker.truth.tolist() == [[4, 5, 2, 2], [1, 2, 3, 4]]


def test_got10k_absence_and_withheld_labels(tmp_path):
    for part, rows in (("val", 4), ("test", 1)):
        write_images(tmp_path / part / "GOT-1", 4)
        label(tmp_path / part / "GOT-1/groundtruth.txt", ["2,3,9,9"] * rows)
    label(tmp_path / "val/GOT-1/absence.label", [0, 1, 0, 0])
    label(tmp_path / "val/GOT-1/cover.label", [8, 8, 0, 1])
    (sequence,) = find_sequences([tmp_path / "val"])
    np.testing.assert_equal(sequence.truth[:, 0], [2, np.nan, np.nan, 2])
    with pytest.raises(ValueError, match="withheld"):
        find_sequences([tmp_path / "test"])


def test_lasot_flags(tmp_path):
    folder = tmp_path / "cat/cat-1"
    write_images(folder / "img", 3)
    label(folder / "groundtruth.txt", ["2,3,9,9"] * 3)
    label(folder / "full_occlusion.txt", ["0,1,0"])
    label(folder / "out_of_view.txt", ["0,0,1"])
    np.testing.assert_equal(find_sequences([tmp_path])[0].truth, [[1, 2, 9, 9], NOTHING, NOTHING])


def test_uav123_cuts_sequences_from_shared_folders(tmp_path):
    write_images(tmp_path / "data_seq/UAV123/person8", 1525)
    write_images(tmp_path / "data_seq/UAV123/car1_s", 2)
    label(tmp_path / "anno/UAV123/person8_2.txt", ["2,3,9,9"] * 451)
    label(tmp_path / "anno/UAV123/car1_s.txt", ["2,3,9,9", "NaN,NaN,NaN,NaN"])
    label(tmp_path / "anno/UAV20L/person8.txt", ["2,3,9,9"] * 1525)
    car, person = find_sequences([tmp_path])
    np.testing.assert_equal(car.truth, [[1, 2, 9, 9], NOTHING])
    assert positions(person) == [index % 256 for index in range(1074, 1525)]
    assert [len(one) for one in find_sequences([tmp_path / "anno/UAV20L"])] == [1525]


def test_uav123_ranges_equal_the_got10k_toolkit():
    published = json.loads((files("got10k") / "datasets/uav123.json").read_text())["UAV123"]
    for name, entry in published.items():
        shared = entry["folder_name"] != name
        expected = range(entry["start_frame"] - 1, entry["end_frame"]) if shared else None
        assert uav_range(name, "UAV123") == expected


def test_tld_has_inclusive_corners(tmp_path):
    write_images(tmp_path / "06_car", 2)
    label(tmp_path / "06_car/gt.txt", ["11,21,20,25", "NaN,NaN,NaN,NaN"])
    with pytest.raises(ValueError, match=r"call it groundtruth\.txt"):
        find_sequences([tmp_path])
    label(tmp_path / "06_car/init.txt", ["11,21,20,25"])
    np.testing.assert_equal(find_sequences([tmp_path])[0].truth, [[10, 20, 10, 5], NOTHING])


def test_a_video_and_its_labels_by_any_of_their_paths(clip):
    label(clip.with_suffix(".txt"), ["2,3,9,9"] * 5)
    (sequence,) = find_sequences([clip, clip.parent, clip.with_suffix(".txt")])
    assert (sequence.name, len(positions(sequence)), sequence.truth[0, 0]) == ("clip", 5, 2)


def test_a_table_may_label_some_frames_of_several_objects(clip):
    rows = ["Frame;ID;X;Y;W;H", "0;1;2,5;3;9;9", "2;1;;;;", "3;1;4;3;9;9", "1;7;1;1;5;5"]
    label(clip.with_suffix(".csv"), rows)
    first, second = find_sequences([clip])
    np.testing.assert_equal(first.truth[:, 0], [2.5, np.nan, np.nan, 4])
    assert (first.unlabelled, second.name, second.first_box) == ((1,), "clip.7", 1)
    label(clip.with_suffix(".csv"), [*rows, "5;1;4;3;9;9"])
    with pytest.raises(ValueError, match="labels frame 5"):
        find_sequences([clip])


@pytest.mark.parametrize("name", ["take [1].csv", "take [1].CSV"])
def test_a_table_may_have_its_columns_in_any_order_and_its_suffix_in_capitals(clip, name):
    clip = clip.rename(clip.with_stem("take [1]"))
    clip.with_name(name).write_bytes(b"h,w,y,x,id,frame\r\n9,8,3,2,1,0\r\n")
    (sequence,) = find_sequences([clip.parent])
    assert sequence.truth.tolist() == [[2, 3, 8, 9]]


def test_sequences_of_the_same_name_are_told_apart(tmp_path):
    for dataset in ("day1", "day2"):
        write_images(tmp_path / dataset / "Girl/img", 2)
        label(tmp_path / dataset / "Girl/groundtruth_rect.txt", ["1,1,9,9"] * 2)
    assert [one.name for one in find_sequences([tmp_path])] == ["day1/Girl", "day2/Girl"]
    if sys.platform != "win32":  # where links need privileges
        (tmp_path / "day1/loop").symlink_to(tmp_path)
        assert sorted(one.name for one in find_sequences([tmp_path]))[0].startswith("day1/")


def test_namesakes_on_different_drives_are_told_apart():
    labels = [PureWindowsPath(drive, "otb/Girl/gt.txt") for drive in ("C:/", "D:/", "//nas/video/")]
    sequences = [LabelledSequence("Girl", [], np.ones((1, 4)), labels=file) for file in labels]
    names = [one.name for one in _named_apart(sequences)]
    assert names == ["C/otb/Girl", "D/otb/Girl", "nas_video/otb/Girl"]


def test_nothing_to_score_is_explained(clip):
    with pytest.raises(ValueError, match="holds no labelled sequence"):
        find_sequences([clip.parent])
    with pytest.raises(ValueError, match="does not exist"):
        find_sequences([clip.parent / "missing"])


@pytest.mark.parametrize(
    ("native", "converted"),
    [("otb", "otb/Crossing"), ("vot", "wild/vot-bag"), ("tld", "longterm/tld-pedestrian2")],
)
def test_published_layouts_equal_their_converted_copies(real_data, native, converted):
    ours, theirs = find_sequences([real_data / "native" / native, real_data / converted])
    np.testing.assert_allclose(ours.truth, theirs.truth, atol=0.011)
    last = len(ours) - 1
    assert np.abs(ours.frames_at([last])[last] - theirs.frames_at([last])[last] * 1.0).mean() < 5
