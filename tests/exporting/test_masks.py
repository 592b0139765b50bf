"""The formats with masks, read back by someone else's reader and held against the true masks."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from parttrack import export
from parttrack.exporting.coco import run_lengths
from parttrack.masks import ObjectMask, Segmenter
from tests.io.rows import rows_of
from tests.masks.shapes import X, box_of, ellipse, overlap, picture_of

SHAPES = [(ellipse(70 + 5 * n, 60, 50, 14, 30), ellipse(115, 85, 20, 20)) for n in range(3)]
ROWS = rows_of([box_of(fish) for fish, _ in SHAPES], 2, "fish")
ROWS += rows_of([box_of(SHAPES[0][1]), "lost", "absent"], 7, "tête")
TRUTH = {0: {2: SHAPES[0][0] & ~SHAPES[0][1], 7: SHAPES[0][1]}, 2: {2: SHAPES[2][0]}}
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # inside pycocotools


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips") / "pond"
    folder.mkdir()
    for n, shapes in enumerate(SHAPES):
        Image.fromarray(picture_of(shapes[: 1 if n == 2 else 2])).save(folder / f"{n}.png")
    return folder


def test_masks_are_palette_images_of_the_ids(weights, clip, tmp_path):
    export(clip, ROWS, "masks", tmp_path, every=2)
    assert sorted(file.name for file in tmp_path.iterdir()) == [
        "pond_000000.png",
        "pond_000002.png",
    ]
    for frame, shapes in TRUTH.items():
        with Image.open(tmp_path / f"pond_{frame:06d}.png") as image:
            assert image.mode == "P"
            values = np.asarray(image)
        assert np.unique(values).tolist() == [0, *shapes]
        assert min(overlap(values == id, shape) for id, shape in shapes.items()) > 0.9


def test_pycocotools_reads_boxes_masks_and_ids(weights, clip, tmp_path):
    coco = pytest.importorskip("pycocotools.coco")
    export(clip, ROWS, "coco", tmp_path)
    dataset = coco.COCO(tmp_path / "annotations.json")
    assert [image["frame_id"] for image in dataset.imgs.values()] == [0, 2]
    assert [
        (one["track_id"], dataset.cats[one["category_id"]]["name"]) for one in dataset.anns.values()
    ] == [(2, "fish"), (7, "tête"), (2, "fish")]
    for one in dataset.anns.values():
        image, mask = dataset.imgs[one["image_id"]], dataset.annToMask(one) > 0
        assert (tmp_path / "images" / image["file_name"]).is_file()
        assert overlap(mask, TRUTH[image["frame_id"]][one["track_id"]]) > 0.9
        assert one["area"] == mask.sum()
    assert dataset.anns[1]["bbox"] == list(ROWS[0].box)


@pytest.mark.parametrize("share", [0, 0.002, 0.5, 0.998, 1])
def test_run_lengths_are_those_of_pycocotools(share):
    tools = pytest.importorskip("pycocotools.mask")
    pixels = np.random.default_rng(0).random((70, 90)) < share
    expected = tools.encode(np.asfortranarray(pixels, np.uint8))
    found = run_lengths(ObjectMask.cropped(0, 0, pixels), 90, 70)
    assert found == {"size": expected["size"], "counts": expected["counts"].decode()}


def read_yolo(supervision, folder, **options):
    places = [str(folder / name) for name in ("images", "labels", "data.yaml")]
    return [found for _, _, found in supervision.DetectionDataset.from_yolo(*places, **options)]


def test_supervision_reads_polygons(weights, supervision, clip, tmp_path):
    export(clip, ROWS, "yolo-seg", tmp_path)
    read = sorted(read_yolo(supervision, tmp_path, force_masks=True), key=len, reverse=True)
    for found, shapes in zip(read, TRUTH.values(), strict=True):
        assert found.class_id.tolist() == list(range(len(shapes)))
        assert min(map(overlap, found.mask, shapes.values(), strict=True)) > 0.88


def test_supervision_reads_rotated_boxes(weights, supervision, clip, tmp_path):
    export(clip, ROWS[2:3], "yolo-obb", tmp_path)
    [found] = read_yolo(supervision, tmp_path, is_obb=True)
    sides = np.diff(found.data["xyxyxyxy"][0, :3] @ [1, 1j])
    assert sorted(np.abs(sides)) == pytest.approx([28, 100], abs=2.5)
    assert np.angle(max(sides, key=abs), deg=True) % 180 == pytest.approx(30, abs=3)


def test_bad_masks_are_reported_and_an_image_without_one_is_left_out(
    weights, clip, tmp_path, monkeypatch
):
    masks = {20: ObjectMask(0, 0, X[:0, :0] > 0, True), 30: ObjectMask(5, 5, X[:3, :3] > 0, True)}
    good = replace(masks[30], disagrees=False)
    monkeypatch.setattr(Segmenter, "segment", lambda _, rgb, boxes: [masks.get(boxes[0].x, good)])
    remarks = export(clip, rows_of([(x, 5, 9, 9) for x in (10, 20, 30)]), "yolo-seg", tmp_path)
    assert remarks[:2] == [
        "Object 1 has a mask that disagrees with its box on frames 1-2.",
        "Left out, since an object has no mask: frame 1.",
    ]
    assert len(list((tmp_path / "images").iterdir())) == 2


def test_cancelling_leaves_nothing(weights, clip, tmp_path):
    def cancel(done, total):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        export(clip, ROWS[:3], "masks", tmp_path / "out", progress=cancel)
    assert not list(tmp_path.iterdir())


def test_ids_that_a_palette_cannot_hold_are_refused(weights, clip, tmp_path):
    with pytest.raises(ValueError, match="up to 254"):
        export(clip, rows_of([ROWS[0].box], 300), "masks", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_without_the_extra_coco_says_how_to_get_it_or_to_ask_for_boxes(clip, tmp_path, monkeypatch):
    monkeypatch.setattr("parttrack.sam2.weights.is_installed", lambda: False)
    with pytest.raises(ValueError, match=r"\.\[guided\].*--boxes-only"):
        export(clip, ROWS, "coco", tmp_path / "set.zip")
    export(clip, ROWS, "coco", tmp_path / "set.zip", boxes_only=True)
    with zipfile.ZipFile(tmp_path / "set.zip") as archive:
        annotations = json.loads(archive.read("annotations.json"))["annotations"]
    assert [one["bbox"] for one in annotations] == [list(ROWS[n].box) for n in (0, 3, 2)]
