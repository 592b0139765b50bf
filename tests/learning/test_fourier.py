import numpy as np
import scipy.fft
import scipy.signal

from parttrack.learning import fourier

MAPS = np.random.default_rng(0).standard_normal((3, 12, 12)).astype(np.float32)


def test_forward_equals_scipys():
    spectra = fourier.forward(MAPS)
    expected = scipy.fft.rfft2(MAPS).reshape(3, -1)
    np.testing.assert_allclose(spectra[:, 0] + 1j * spectra[:, 1], expected, atol=1e-4)


def test_the_fine_inverse_equals_scipys_resampling():
    def resized(maps, side):
        return scipy.signal.resample(scipy.signal.resample(maps, side, axis=1), side, axis=2)

    smooth = resized(resized(MAPS, 9), 12).astype(np.float32)
    fine = fourier.inverse_finely(fourier.forward(smooth), 12, 2)
    np.testing.assert_allclose(fine, resized(smooth, 24), atol=1e-5)
