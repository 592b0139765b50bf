import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from parttrack.learning.convolution import Layer, exponentiate


@pytest.mark.parametrize("integers", [False, True])
@pytest.mark.parametrize(
    ("size", "stride", "inputs", "outputs"),
    [(1, 1, 54, 32), (3, 1, 5, 16), (3, 2, 16, 48), (4, 2, 3, 16)],
)
def test_convolution_is_the_sum_over_each_padded_window(size, stride, inputs, outputs, integers):
    rng = np.random.default_rng(size)
    source, weights, biases = (
        rng.standard_normal(shape, np.float32)
        for shape in ((6, 16, inputs), (size, size, inputs, outputs), outputs)
    )
    pad = (size - 1) // 2
    padded = np.pad(source, ((pad, pad), (pad, pad), (0, 0)))
    windows = sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]
    expected = np.einsum("yxikl,klio->yxo", windows, weights) + biases
    layer = Layer(weights, biases, integers=integers)
    error = 2e-3 * expected.std() if integers else 1e-4
    np.testing.assert_allclose(layer(source, stride, relu=False), expected, atol=error)
    np.testing.assert_allclose(layer(source, stride), expected.clip(0), atol=error)


@pytest.mark.parametrize("value", [-1e6, 0, 1e-6, 3])
def test_sums_of_integers_do_not_overflow_or_lose_their_scale(value):
    layer = Layer(np.ones((3, 3, 128, 16), np.float32), np.zeros(16, np.float32), integers=True)
    sums = layer(np.full((8, 8, 128), value, np.float32), relu=False)
    np.testing.assert_allclose(sums[1:-1, 1:-1], 9 * 128 * value, rtol=1e-3)


def test_the_exponential_matches_numpys():
    values = np.linspace(-20, 0, 999, dtype=np.float32)
    np.testing.assert_allclose(exponentiate(values.copy()), np.exp(values), rtol=3e-3)
    assert 0 < exponentiate(np.float32([-1e4]))[0] < 1e-13
