import numpy as np
import pytest
from scipy import ndimage

from parttrack.geometry import Box
from parttrack.vision.affine import warp
from parttrack.vision.frame import Frame

PICTURE = np.random.default_rng(0).integers(0, 256, (60, 84, 3), np.uint8)


def area_weights(start, length, count, limit):
    """The share of each pixel in each output, by cutting pixels into fine slices."""
    step = length / count
    slices = (np.arange(2000) + 0.5) / 2000 - 0.5
    places = start + (np.arange(count)[:, None] + 0.5) * step + slices * max(step, 1)
    pixels = np.clip(np.floor(places), 0, limit - 1).astype(int)
    return np.array([np.bincount(row, minlength=limit) for row in pixels]) / 2000


@pytest.mark.parametrize(
    "region", [(3.3, 4.7, 50, 41), (-20, -9.5, 70, 60), (60, 40, 7.5, 5), (200, 200, 30, 30)]
)
def test_windows_are_area_means_with_the_border_repeated(region):
    x, y, w, h = region
    down, across = area_weights(y, h, 11, 60), area_weights(x, w, 13, 84)
    expected = np.einsum("ry,yxp,cx->prc", down, PICTURE, across, optimize=True)
    frame = Frame(PICTURE)
    np.testing.assert_allclose(frame.colour(Box(*region), (11, 13)), expected, atol=0.3)
    np.testing.assert_allclose(frame.grey(Box(*region), (11, 13)), expected.mean(0), atol=0.3)


WITH_ALPHA = np.dstack([PICTURE, PICTURE[..., 0]])
VIEWS = {
    "reversed channels": PICTURE[..., ::-1],
    "upside down": PICTURE[::-1],
    "mirrored": PICTURE[:, ::-1],
    "turned": np.rot90(PICTURE),
    "every other pixel": PICTURE[::2, ::2],
    "padded rows": PICTURE[:, :70],
    "Fortran order": np.asfortranarray(PICTURE),
    "alpha left out": WITH_ALPHA[..., :3],
    "alpha left out, reversed": WITH_ALPHA[..., 2::-1],
    "one channel": PICTURE[..., 2],
    "grey repeated": np.broadcast_to(PICTURE[..., :1], PICTURE.shape),
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize(("shape", "taps"), [((24, 24), 8), ((5, 4), 2)])
def test_any_memory_layout_gives_exactly_what_a_copy_gives(view, shape, taps):
    region = Box(-3.2, -1.5, 95, 90)
    for sample in (Frame.grey, Frame.colour):
        expected = sample(Frame(view.copy(order="C")), region, shape, taps=taps)
        np.testing.assert_array_equal(sample(Frame(view), region, shape, taps=taps), expected)


def test_fine_detail_does_not_alias_in_a_huge_region():
    checks = (np.indices((2000, 2000)).sum(axis=0) % 2 * 255).astype(np.uint8)
    window = Frame(checks).grey(Box(0.3, 0.4, 1999, 1999), (30, 30))
    assert np.abs(window - 127.5).max() < 25


def test_levels_spread_a_narrow_range_and_ignore_a_hot_pixel():
    thermal = 30_000 + PICTURE[..., 0].astype(np.uint16) * 2
    thermal = np.tile(thermal, (8, 8))
    thermal[400, 400] = 65_535
    frame = Frame(thermal)
    frame.settle_levels(Box(0, 0, 30, 30))
    window = frame.grey(Box(0, 0, 84, 60), (60, 84))
    np.testing.assert_allclose(window, PICTURE[..., 0], atol=12)


def test_warps_equal_scipys():
    planes = PICTURE.transpose(2, 0, 1).astype(np.float32, order="C")
    maps = np.array([[(0.9, -0.3, 40), (0.2, 1.2, 25)], [(3, 0, 5), (0, 3, 55.5)]])
    patches = warp(planes, maps, 9, 12)
    v, u = np.mgrid[:9, :12] - np.array([4, 5.5])[:, None, None]
    for number, affine in enumerate(maps):
        x, y = np.einsum("ij,jrc->irc", affine, [u, v, np.ones_like(u)]) - 0.5
        for plane, patch in zip(planes, patches, strict=True):
            expected = ndimage.map_coordinates(plane, [y, x], order=1, mode="nearest")
            np.testing.assert_allclose(patch[:, 12 * number :][:, :12], expected, atol=0.5)
