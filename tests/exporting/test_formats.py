"""Each format, read back by someone else's reader."""

import json
import subprocess
import sys
import warnings
import zipfile
from dataclasses import replace
from os import environ
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from parttrack import export
from parttrack.exporting import FORMATS
from parttrack.io.track_files import write_track
from parttrack.media.video import VideoSource
from tests.io.rows import rows_of
from tests.media.clips import number_of, numbered, write_clip

ODD_LABEL = '=café <b> & "no", #1: x'
CAR = [(10.25, 20.5, 30, 16), (12, 21, 30, 16), "lost", "lost", (80, -4, 30, 16), (97, 0, 30, 16)]
CAR += ["absent", (-6, 50, 20, 20)]
DOG = [(40 + n, 30, 10, 12) for n in range(7)]
ROWS = rows_of(CAR, 1, ODD_LABEL, occluded={1}) + rows_of(DOG, 4, start=1)
# By frame and id, cut to the 96x64 picture.
SEEN = {(0, 1): CAR[0], (1, 1): CAR[1], (4, 1): (80, 0, 16, 12), (7, 1): (0, 50, 14, 14)}
SEEN |= {(frame, 4): box for frame, box in enumerate(DOG, 1)}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    name = "a & [1] %d.mp4" if sys.platform == "win32" else "a <b> & [1] %d.mp4"
    return write_clip(tmp_path_factory.mktemp("clips") / name, 8)


def corners(box):
    x, y, w, h = box
    return [x, y, x + w, y + h]


@pytest.mark.filterwarnings("ignore:Operation with tuple")  # inside motmetrics
def test_motmetrics_reads_the_visible_boxes(clip, tmp_path):
    motmetrics = pytest.importorskip("motmetrics")
    export(clip, ROWS, "mot", tmp_path / "out.txt")
    table = motmetrics.io.loadtxt(tmp_path / "out.txt", fmt="mot15-2D")
    read = {(frame - 1, id): tuple(row.iloc[:4]) for (frame, id), row in table.iterrows()}
    assert read == SEEN
    assert list(read) == sorted(read)
    assert set(table["Confidence"]) == {0.75}


@pytest.mark.filterwarnings("ignore:Operation with tuple")
def test_scorers_keep_every_box_of_mot_ground_truth(clip, tmp_path):
    motmetrics = pytest.importorskip("motmetrics")
    export(clip, ROWS, "mot-gt", tmp_path / "gt.txt")
    table = motmetrics.io.loadtxt(tmp_path / "gt.txt", fmt="mot16", min_confidence=1)
    assert {(frame - 1, id): tuple(row.iloc[:4]) for (frame, id), row in table.iterrows()} == SEEN
    # TrackEval scores the rows that are not flagged 0 and whose class is 1.
    cells = np.loadtxt(tmp_path / "gt.txt", delimiter=",")
    assert (cells[:, 6:8] == 1).all()
    assert cells[cells[:, 1] == 1, 8] == pytest.approx([1, 1, 16 * 12 / 480, 14 * 14 / 400])


@pytest.mark.parametrize("name", ["cvat", "mot", "mot-gt", "yolo", "otb", "jsonl", "motion"])
def test_every_export_names_the_frames_without_a_box(clip, tmp_path, name):
    rows = rows_of([DOG[0], "lost", "lost", DOG[0], "absent", DOG[0]], 3, "dog", start=1)
    remarks = export(clip, rows + rows_of(["lost"], 5), name, tmp_path / "out", ids=[3])
    assert remarks[-3:] == [
        "Object 3 (dog) was lost on frames 2-3.",
        "Object 3 (dog) is marked absent on frame 5.",
        "Object 3 (dog) has no rows on frames 0, 7.",
    ]


def test_mot_has_no_id_0(clip, tmp_path):
    remarks = export(clip, rows_of(DOG[:1], 0) + rows_of(DOG[:1], 1), "mot", tmp_path / "o")
    assert np.loadtxt(tmp_path / "o", delimiter=",")[:, 1].tolist() == [1, 2]
    assert "one higher" in remarks[0]


def as_cvat_imports(path, frames):
    """Only keyframes count, and each holds until the next."""
    shown = {}
    for track in ElementTree.parse(path).iter("track"):
        keys = [box.attrib for box in track if box.get("keyframe") == "1"]
        numbers = [int(key["frame"]) for key in keys]
        assert numbers == sorted(set(numbers))
        assert numbers[-1] < frames
        for key, first, end in zip(keys, numbers, [*numbers[1:], frames], strict=True):
            for frame in range(first, end) if key["outside"] == "0" else ():
                box = [float(key[name]) for name in ("xtl", "ytl", "xbr", "ybr")]
                shown[frame, int(track.get("id"))] = [
                    track.get("label"),
                    key["occluded"] == "1",
                    box,
                ]
    return shown


IN_CVAT = {
    (frame, id): [ODD_LABEL if id == 1 else "object", (frame, id) == (1, 1), corners(box)]
    for (frame, id), box in SEEN.items()
}


def test_cvat_shows_each_visible_box_and_no_other(clip, tmp_path):
    export(clip, ROWS, "cvat", tmp_path / "out.xml")
    assert as_cvat_imports(tmp_path / "out.xml", 8) == IN_CVAT
    assert ElementTree.parse(tmp_path / "out.xml").findtext("meta/task/name") == clip.name


def test_a_changed_label_starts_a_cvat_track_and_an_empty_one_does_not(clip, tmp_path):
    labels = ["", "pup", "", "dog\uffff", ""]
    rows = [replace(row, label=text) for row, text in zip(rows_of(DOG[:5]), labels, strict=True)]
    export(clip, rows, "cvat", tmp_path / "out.xml")
    shown = {key: value[0] for key, value in as_cvat_imports(tmp_path / "out.xml", 8).items()}
    assert shown == {(n, 1): "pup" for n in range(3)} | {(n, 2): "dog\ufffd" for n in (3, 4)}


@pytest.mark.parametrize(("pattern", "tag"), [("f{}.png", "image"), ("f{:02}.png", "track")])
def test_cvat_boxes_stay_on_their_images_however_those_are_sorted(tmp_path, pattern, tag):
    names = [pattern.format(n) for n in range(12)]
    for n, name in enumerate(names):
        Image.fromarray(numbered(n)).save(tmp_path / name)
    export(tmp_path, rows_of([(n, 5, 9, 9) for n in range(12)], 7), "cvat", tmp_path / "out.xml")
    tree = ElementTree.parse(tmp_path / "out.xml")
    assert {element.tag for element in tree.getroot()} == {"version", "meta", tag}
    lefts = {
        sorted(names)[n]: box[0]
        for (n, _), (*_, box) in as_cvat_imports(tmp_path / "out.xml", 12).items()
    }
    for image in tree.iter("image"):
        assert sorted(names)[int(image.get("id"))] == image.get("name")
        assert image[0].get("group_id") == "7"
        lefts[image.get("name")] = float(image[0].get("xtl"))
    assert lefts == {name: n for n, name in enumerate(names)}


DATUMARO = """
import datumaro, json, sys
dataset = datumaro.Dataset.import_from(sys.argv[1], "cvat")
names = dataset.categories()[datumaro.AnnotationType.label]
print(json.dumps([
    [item.attributes["frame"], a.attributes["track_id"], names[a.label].name,
     a.attributes["occluded"], a.points]
    for item in dataset for a in item.annotations if not a.attributes["outside"]
]))
"""


@pytest.mark.skipif("DATUMARO_PYTHON" not in environ, reason="DATUMARO_PYTHON is not set")
def test_datumaro_reads_cvat(clip, tmp_path):
    """Datumaro brings its own OpenCV, so it lives in another environment."""
    export(clip, ROWS, "cvat", tmp_path / "out.xml")
    command = [environ["DATUMARO_PYTHON"], "-c", DATUMARO, tmp_path / "out.xml"]
    read = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    assert {(frame, id): rest for frame, id, *rest in read} == IN_CVAT


def test_got10k_scores_otb_against_labels_that_count_from_1(clip, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        experiments = pytest.importorskip("got10k.experiments")
    rows = rows_of([CAR[0], "lost", CAR[4], "absent"], start=2)
    truth = np.add([CAR[0]] * 4 + [CAR[4]] * 4, (1, 1, 0, 0))
    (tmp_path / "ours").mkdir()
    remarks = export(clip, rows, "otb", tmp_path / "ours" / "Car.txt")
    assert "frames 0-1, 3, 5-7" in remarks[0]

    class OneSequence(list):
        seq_names = ("Car",)

    experiment = object.__new__(experiments.ExperimentOTB)  # its constructor downloads OTB
    vars(experiment).update(result_dir=str(tmp_path), report_dir=str(tmp_path), nbins_iou=21)
    vars(experiment).update(dataset=OneSequence([(None, truth)]), nbins_ce=51, plot_curves=print)
    scores = experiment.report(["ours"])["ours"]["overall"]
    assert scores["precision_curve"][0] == 1  # no error at all
    assert scores["success_score"] == pytest.approx(20 / 21)


def test_otb_takes_one_object(clip, tmp_path):
    with pytest.raises(ValueError, match=r"has 1, 4\. Choose one with --id"):
        export(clip, ROWS, "otb", tmp_path / "out.txt")
    assert not list(tmp_path.iterdir())
    export(clip, ROWS, "otb", tmp_path / "out.txt", ids=[4])
    assert np.loadtxt(tmp_path / "out.txt", delimiter=",")[1:, 0].tolist() == list(range(41, 48))


def test_pandas_reads_the_same_rows_from_jsonl_as_from_the_track(clip, tmp_path):
    pandas = pytest.importorskip("pandas")
    rows = sorted((replace(row, label='né, "x"') for row in ROWS), key=lambda row: row.frame)
    write_track(tmp_path / "track.csv", rows)
    export(clip, tmp_path / "track.csv", "jsonl", tmp_path / "out.jsonl")
    read = pandas.read_json(tmp_path / "out.jsonl", lines=True).astype({"keyframe": int})
    pandas.testing.assert_frame_equal(read, pandas.read_csv(tmp_path / "track.csv"))
    assert "NaN" not in (tmp_path / "out.jsonl").read_text("utf-8")


def read_yolo(supervision, folder):
    places = [str(folder / name) for name in ("images", "labels", "data.yaml")]
    dataset = supervision.DetectionDataset.from_yolo(*places)
    return dataset.classes, {number_of(image): found for _, image, found in dataset}


@pytest.mark.parametrize(("every", "frames"), [(1, [0, 1, 4, 5, 6, 7]), (2, [0, 4, 6])])
def test_supervision_reads_yolo_without_the_lost_frames(supervision, clip, tmp_path, every, frames):
    export(clip, ROWS, "yolo", tmp_path / "set", every=every)
    classes, found = read_yolo(supervision, tmp_path / "set")
    assert classes == [ODD_LABEL, "object"]
    assert sorted(found) == frames
    for frame, detections in found.items():
        ids = [id for id in (1, 4) if (frame, id) in SEEN]
        assert detections.class_id.tolist() == [int(id == 4) for id in ids]
        expected = np.array([corners(SEEN[frame, id]) for id in ids])
        assert detections.xyxy == pytest.approx(expected, abs=0.01)
    lists = [(tmp_path / "set" / name).read_text().split() for name in ("train.txt", "val.txt")]
    listed = [tmp_path / "set" / name for name in lists[0] + lists[1]]
    assert listed == sorted((tmp_path / "set" / "images").iterdir())


def test_yolo_keeps_absence_as_background_but_not_a_given_up_object(supervision, clip, tmp_path):
    rows = rows_of([DOG[0], "absent", DOG[0], "lost"], 1, "no") + rows_of(["absent"] * 8, 2, "no")
    export(clip, rows, "yolo", tmp_path / "set.zip")
    with zipfile.ZipFile(tmp_path / "set.zip") as archive:
        archive.extractall(tmp_path / "set")
    classes, found = read_yolo(supervision, tmp_path / "set")
    assert classes == ["no"]
    assert {frame: len(boxes) for frame, boxes in found.items()} == {0: 1, 1: 0, 2: 1}


@pytest.mark.parametrize("gap", [["lost"], []], ids=["lost", "given up"])
def test_yolo_keeps_the_frames_after_an_object_has_left(tmp_path, gap):
    clip = write_clip(tmp_path / "clip.mp4", 30)
    leaving = [(40 + 6 * n, 20, 20, 20) for n in range(10)] + ["lost"] + gap * 19
    rows = rows_of(leaving, 1) + rows_of(DOG[:1] * 30, 2)
    remarks = export(clip, rows, "yolo", tmp_path / "set")
    labels = sorted((tmp_path / "set" / "labels").iterdir())
    assert [len(file.read_text().splitlines()) for file in labels] == [2] * 10 + [1] * 20
    assert "Object 1 is taken to be outside the picture on frames 10-29." in remarks


def test_yolo_leaves_out_the_frames_on_which_an_unboxed_end_still_shows(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", 30)
    path = [(-50 + 8 * n, 20, 30, 20) for n in range(30)]
    shows = [-30 < x < 96 for x, *_ in path]
    rows = rows_of([box if -15 < box[0] < 80 else "absent" for box in path], keyframes={0})
    export(clip, rows, "yolo", tmp_path / "set")
    files = (tmp_path / "set" / "labels").iterdir()
    labelled = {int(file.stem[-2:]): bool(file.read_text()) for file in files}
    assert labelled == {n: shows[n] for n in range(30) if n not in (3, 4, 17, 18)}


def test_yolo_names_a_lost_stretch_whole_when_it_is_thinned(clip, tmp_path):
    rows = rows_of(DOG[:2] + ["lost"] * 6)
    remarks = export(clip, rows, "yolo", tmp_path / "set", every=2)
    assert "frames 2-6." in remarks[0]


def test_yolo_images_are_upright_and_right_after_a_leap(tmp_path):
    turned = [np.ascontiguousarray(np.rot90(numbered(n), -1)) for n in range(400)]
    clip = write_clip(tmp_path / "a.mp4", turned, prepare=lambda s: s.set_display_rotation(90))
    export(clip, rows_of(DOG[:1] * 397, start=3), "yolo", tmp_path / "set", every=390)
    images = {p.name: np.asarray(Image.open(p)) for p in (tmp_path / "set" / "images").iterdir()}
    assert {name: number_of(image) for name, image in images.items()} == {
        "a_000003.jpg": 3,
        "a_000393.jpg": 393,
    }


def test_yolo_fills_an_empty_folder_but_never_replaces_a_file(clip, tmp_path):
    export(clip, ROWS, "yolo", tmp_path)
    made = ["data.yaml", "images", "labels", "train.txt", "val.txt"]
    assert sorted(path.name for path in tmp_path.iterdir()) == made
    for path, cause in [(".", "not empty"), ("val.txt", "is a file"), ("a/b", "does not exist")]:
        with pytest.raises(ValueError, match=cause):
            export(clip, ROWS, "yolo", tmp_path / path)
    with pytest.raises(ValueError, match="no frame to train on"):
        export(clip, rows_of(DOG) + rows_of(["lost"], 2), "yolo", tmp_path / "new")


@pytest.mark.parametrize("name", [name for name in FORMATS if not FORMATS[name].needs_masks])
def test_cancelling_leaves_nothing(clip, tmp_path, name):
    def cancel(done, total):
        if done == total:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        export(clip, rows_of(DOG), name, tmp_path / "out", progress=cancel)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [name for name in FORMATS if FORMATS[name].lines])
def test_text_needs_no_frames(clip, tmp_path, monkeypatch, name):
    source = VideoSource(clip)
    monkeypatch.setattr("parttrack.media.video.decode_checked", None)
    export(source, rows_of(DOG, times=[None] * 7), name, tmp_path / "out")
    assert len((tmp_path / "out").read_text().splitlines()) >= len(DOG)
