import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from parttrack.learning.convolution import convolve, exponentiate, rectify


@pytest.mark.parametrize(
    ("size", "stride", "inputs", "outputs"),
    [(1, 1, 54, 32), (3, 1, 5, 16), (3, 2, 16, 48), (4, 2, 4, 16)],
)
def test_convolution_is_the_sum_over_each_padded_window(size, stride, inputs, outputs):
    rng = np.random.default_rng(size)
    source, weights, biases = (
        rng.standard_normal(shape, np.float32)
        for shape in ((6, 16, inputs), (size, size, inputs, outputs), outputs)
    )
    pad = (size - 1) // 2
    padded = np.pad(source, ((pad, pad), (pad, pad), (0, 0)))
    windows = sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]
    expected = np.einsum("yxikl,klio->yxo", windows, weights) + biases
    np.testing.assert_allclose(convolve(source, weights, biases, stride), expected, atol=1e-4)


def test_the_activations_match_numpys():
    values = np.linspace(-20, 0, 999, dtype=np.float32)
    np.testing.assert_allclose(exponentiate(values.copy()), np.exp(values), rtol=3e-3)
    np.testing.assert_array_equal(rectify(values + 10), np.maximum(values + 10, 0))
    assert 0 < exponentiate(np.float32([-1e4]))[0] < 1e-13
