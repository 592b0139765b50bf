import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import parttrack
from parttrack.adapters import GOT10kTracker, OpenCVTracker, SupervisionTracker, VOTTracker
from parttrack.synthetic import Scene, glide, hidden

NAME = "wpm"
BOX = (30, 40, 40, 36)
GONE = range(12, 16)
SCENE = Scene([hidden(glide(BOX, (60, 50, 40, 36), 16), GONE)], size=(160, 120))


@pytest.fixture(scope="module")
def expected():
    """The library's own results."""
    tracker = parttrack.create(NAME)
    results = [tracker.init(SCENE[0], BOX), *map(tracker.update, list(SCENE)[1:])]
    assert results[11].found
    assert not results[-1].found
    return results


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    """The scene as a GOT-10k sequence; lossless, though the toolkit wants the suffix .jpg."""
    folder = tmp_path_factory.mktemp("got10k") / "val" / "slide"
    folder.mkdir(parents=True)
    names = [str(folder / f"{index + 1:08d}.jpg") for index in range(len(SCENE))]
    for name, frame in zip(names, SCENE, strict=True):
        Image.fromarray(frame).save(name, "PNG")
    (folder.parent / "list.txt").write_text("slide\n")
    np.savetxt(folder / "groundtruth.txt", np.nan_to_num(SCENE.truth()), delimiter=",")
    absent = np.isnan(SCENE.truth()[:, 0])
    for name, flags in (("absence", absent), ("cover", 8 * ~absent), ("cut_by_image", 0 * absent)):
        np.savetxt(folder / f"{name}.label", flags, "%d")
    (folder / "meta_info.ini").write_text("[METAINFO]\nresolution: (160, 120)\n")
    return names


def bgr(frame):
    return np.ascontiguousarray(frame[..., ::-1])


def detections(boxes, **fields):
    import supervision

    corners = [parttrack.Box(*box).corners for box in boxes]
    return supervision.Detections(np.array(corners, float).reshape(-1, 4), **fields)


def test_the_adapters_load_no_tool():
    code = (
        "import sys, parttrack; parttrack.adapters; assert 'numpy' not in sys.modules\n"
        "[getattr(parttrack.adapters, name) for name in dir(parttrack.adapters)]\n"
        "assert not {'av', 'cv2', 'got10k', 'supervision', 'trax'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_code_written_for_csrt_runs_unchanged(expected):
    import cv2

    def loop(tracker):
        tracker.init(bgr(SCENE[0]), boundingBox=BOX)
        for frame in map(bgr, list(SCENE)[1:]):
            ok, box = tracker.update(cv2.UMat(frame))
            cv2.rectangle(frame, box, (0, 255, 0))
            yield ok, box

    ours, theirs = list(loop(OpenCVTracker.create(NAME))), list(loop(cv2.TrackerCSRT.create()))
    for (ok, box), (their_ok, their_box), result in zip(ours, theirs, expected[1:], strict=True):
        assert [*map(type, (ok, box, *box))] == [*map(type, (their_ok, their_box, *their_box))]
        assert ok == result.found
        assert box == (tuple(map(round, result.box)) if ok else (0, 0, 0, 0))


@pytest.mark.parametrize("name", ["fusion", "wpm", "wpn"])
def test_opencv_frames_give_exactly_the_library_results(name):
    tracker, library = OpenCVTracker(name), parttrack.create(name)
    assert tracker.getTrackingScore() == -1
    assert tracker.init(bgr(SCENE[0]), BOX)
    library.init(SCENE[0], BOX)
    for frame in SCENE:
        tracker.update(bgr(frame))
        result = library.update(frame)
        assert (tracker.result, tracker.getTrackingScore()) == (result, result.confidence)
    with pytest.raises(TypeError, match="Did reading the frame fail"):
        tracker.update(None)


@pytest.mark.filterwarnings("ignore:invalid escape sequence", "ignore::ResourceWarning")
def test_a_got10k_experiment(paths, expected, tmp_path, monkeypatch):
    from got10k.experiments import ExperimentGOT10k

    root = os.path.commonpath(paths).removesuffix("/val/slide")
    experiment = ExperimentGOT10k(root, "val", str(tmp_path / "runs"), str(tmp_path / "reports"))
    monkeypatch.setattr(experiment, "plot_curves", lambda *_: None)
    tracker = GOT10kTracker(NAME)
    experiment.run(tracker)
    saved = np.loadtxt(next(tmp_path.rglob("slide_001.txt")), delimiter=",")
    np.testing.assert_allclose(saved, [result.box for result in expected], atol=0.001)
    assert experiment.report([tracker.name])[tracker.name]["overall"]["ao"] > 0.8


def test_got10k_names_differ_with_the_options():
    assert GOT10kTracker(NAME).name != GOT10kTracker(NAME, seed=1).name


def test_the_vot_python_protocol(paths, expected):
    tracker = VOTTracker(NAME, seed="0")
    answers = [tracker.init(paths[0], (BOX, {})), *map(tracker.update, paths[1:])]
    assert all(type(box) is tuple for box, _ in answers)
    assert answers == [(one.box, {"confidence": one.confidence * one.found}) for one in expected]


@pytest.mark.parametrize(
    ("region", "box"),
    [
        ([(30, 50), (60, 40), (70, 60), (40, 76)], BOX),
        (np.pad(np.ones((36, 40), np.uint8), ((40, 3), (30, 0))), BOX),
        ((30, 40, 1, 36), (29.5, 40, 2, 36)),
    ],
)
def test_vot_polygons_masks_and_slivers_become_boxes(paths, region, box):
    assert VOTTracker(NAME).init(paths[0], (region, {}))[0] == box


def test_vot_over_trax(paths, expected):
    pytest.importorskip("trax")
    client = (
        "import json, subprocess, sys, trax; from trax.client import Client\n"
        "code = 'from parttrack.adapters import VOTTracker; VOTTracker(%r).serve()' % sys.argv[1]\n"
        "tracker = subprocess.Popen([sys.executable, '-c', code], stdin=-1, stdout=-1)\n"
        "link = Client((tracker.stdin.fileno(), tracker.stdout.fileno()), log=lambda _: None)\n"
        "images = [{'color': trax.FileImage.create(path)} for path in sys.argv[2:]]\n"
        f"replies = [link.initialize(images[0], [(trax.Rectangle.create{BOX}, {{}})], {{}})]\n"
        "replies += [link.frame(image, {}, []) for image in images[1:]]\n"
        "link.quit(); assert tracker.wait() == 0\n"
        "pairs = [reply[0][0] for reply in replies]\n"
        "print(json.dumps([[*box.bounds(), float(said['confidence'])] for box, said in pairs]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", client, NAME, *paths], timeout=120)
    wanted = [(*result.box, result.confidence * result.found) for result in expected]
    np.testing.assert_allclose(json.loads(printed), wanted, atol=0.001)


def test_detections_start_trackers_and_annotators_draw_them(expected):
    import supervision

    tracker = SupervisionTracker(NAME)
    seen = detections([BOX], class_id=np.array([7]), data={"class_name": np.array(["token"])})
    for index, (frame, result) in enumerate(zip(map(bgr, SCENE), expected, strict=True)):
        tracked = tracker.update(frame, None if index else seen)
        drawn = supervision.BoxAnnotator().annotate(frame.copy(), tracked)
        supervision.LabelAnnotator().annotate(drawn, tracked)
        supervision.TraceAnnotator().annotate(drawn, tracked)
        assert len(tracked) == result.found == (drawn != frame).any()
        assert len(tracked["class_name"]) == len(tracked)
        if result.found:
            assert tracked.xyxy.tolist() == [list(result.box.corners)]
            assert [*tracked.tracker_id, *tracked.class_id, *tracked["class_name"]] == [
                1,
                7,
                "token",
            ]


def test_later_detections_correct_known_objects_and_start_new_ones():
    other, nudged, sliver = (100, 20, 30, 30), (33, 40, 40, 36), (5, 5, 0.5, 20)
    frame = bgr(Scene([[BOX], [other]], size=(160, 120))[0])
    tracker = SupervisionTracker(NAME, confirm_after=1)
    assert len(tracker.update(frame, detections([]))) == 0
    tracker.update(frame, detections([BOX]))
    tracked = tracker.update(frame, detections([other, sliver, nudged]))
    assert tracked.tracker_id.tolist() == [1, 2]
    np.testing.assert_allclose(tracked.xyxy, detections([nudged, other]).xyxy)
    tracked = tracker.update(frame, detections([other], class_id=np.array([5])))
    assert tracked.tracker_id.tolist() == [1, 2, 3]


@pytest.mark.parametrize(("forget_after", "identity"), [(2, 2), (None, 1)])
def test_an_object_that_stays_lost_is_forgotten(expected, forget_after, identity):
    tracker = SupervisionTracker(NAME, confirm_after=1, forget_after=forget_after)
    for index, frame in enumerate(map(bgr, SCENE)):
        tracker.update(frame, None if index else detections([BOX]))
    back = tracker.update(bgr(SCENE[11]), detections([expected[-1].box]))
    assert back.tracker_id.tolist() == [identity]
