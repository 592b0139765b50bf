import numpy as np
import pytest

from parttrack.vision.binary_patterns import BinaryPatterns, integral_image

PATTERNS = BinaryPatterns.random(np.random.default_rng(0), (9, 14), ferns=3, features=4)


def picture(shape, levels=256):
    return np.random.default_rng(1).integers(0, levels, shape).astype(np.float32)


def slow_leaves(window):
    leaves = []
    for fern in PATTERNS.rectangles:
        leaf = 0
        for top, left, down, across in fern:
            cut = window[top : top + 2 * down, left : left + 2 * across]
            assert cut.shape == (2 * down, 2 * across)
            leaf = 2 * leaf + (cut[:, :across].sum() > cut[:, across:].sum())
            leaf = 2 * leaf + (cut[:down].sum() > cut[down:].sum())
        leaves.append(leaf)
    return leaves


@pytest.mark.parametrize(("shape", "levels"), [((9, 14), 256), ((20, 17), 2), ((19, 230), 256)])
def test_patterns_equal_direct_slice_sums(shape, levels):
    grey = picture(shape, levels)
    scanned = PATTERNS.scan(integral_image(grey))
    assert scanned.shape == (3, shape[0] - 8, shape[1] - 13)
    corners = list(np.ndindex(scanned.shape[1:]))
    expected = np.transpose([slow_leaves(grey[y : y + 9, x : x + 14]) for y, x in corners])
    np.testing.assert_array_equal(scanned.reshape(3, -1), expected)
    np.testing.assert_array_equal(PATTERNS.at(integral_image(grey), corners), expected)


@pytest.mark.parametrize(("gain", "offset"), [(3, -400), (0.25, 17), (1, 1e6)])
def test_patterns_survive_gain_and_offset_even_when_the_sums_wrap(gain, offset):
    grey = picture((40, 40))
    np.testing.assert_array_equal(
        PATTERNS.scan(integral_image(gain * grey + offset)), PATTERNS.scan(integral_image(grey))
    )


def test_ties_give_zero():
    assert not PATTERNS.scan(integral_image(np.full((30, 30), 77.7, np.float32))).any()


def test_patches_are_described_corner_by_corner():
    patches, corners = picture((3, 12, 16)), [(0, 0), (3, 2)]
    expected = [slow_leaves(patch[y:, x:]) for y, x in corners for patch in patches]
    np.testing.assert_array_equal(PATTERNS.of_patches(patches, corners).T, expected)


def test_similarity_is_the_share_of_equal_bits():
    leaves = np.array([[0b1111_0000], [0], [255]], np.uint16)
    others = np.array([[0b1111_0000, 0b1111_0011], [0, 1], [255, 255]], np.uint16)
    np.testing.assert_allclose(PATTERNS.similarity(leaves, others), [1, 21 / 24])


def test_windows_must_fit():
    integral = integral_image(picture((8, 30)))
    assert PATTERNS.scan(integral).size == 0
    with pytest.raises(ValueError, match="outside"):
        PATTERNS.at(integral, [(0, 0)])
    with pytest.raises(ValueError, match="1 to 8"):
        BinaryPatterns.random(np.random.default_rng(0), (9, 9), features=9)
