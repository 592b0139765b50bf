import numpy as np
import pytest
from scipy import ndimage

from parttrack.learning import fourier
from parttrack.learning.correlation_filter import CorrelationFilter

SIDE, CHANNELS = 12, 3
TARGET, WIDTH, CENTRE, EDGE = (4.0, 6.0), 1.2, 0.5, 3.0


def new_filter():
    learner = CorrelationFilter(CHANNELS, SIDE, peak_width=WIDTH)
    learner.penalise(TARGET, CENTRE, EDGE)
    return learner


def sample(seed):
    """Noise without the highest frequency, which the filter does not use."""
    spectrum = np.fft.fft2(np.random.default_rng(seed).standard_normal((CHANNELS, SIDE, SIDE)))
    spectrum[:, SIDE // 2] = spectrum[:, :, SIDE // 2] = 0
    return np.fft.ifft2(spectrum).real.astype(np.float32)


def test_the_filter_solves_the_penalised_least_squares_problem():
    samples, places, shares = (sample(0), sample(1)), ((3, 5), (8, 2)), (0.7, 0.3)
    learner = new_filter()
    learner.observe(learner.transform(samples[0]), places[0], 1.0)
    learner.observe(learner.transform(samples[1]), places[1], 0.3)
    learner.solve(300)

    y, x = np.meshgrid(*[np.fft.fftfreq(SIDE, 1 / SIDE)] * 2, indexing="ij")
    label = np.exp(-(x**2 + y**2) / (2 * WIDTH**2))
    penalty = CENTRE + (EDGE - CENTRE) * sum(
        (1 - np.cos(2 * np.pi * axis / SIDE)) / (1 - np.cos(np.pi * extent / SIDE))
        for axis, extent in zip((x, y), TARGET, strict=True)
    )
    left, right = np.diag(np.tile(penalty.ravel(), CHANNELS) ** 2), 0
    for features, (across, down), share in zip(samples, places, shares, strict=True):
        shifts = [(-down - row, -across - column) for row, column in np.ndindex(SIDE, SIDE)]
        views = np.array([np.roll(features, shift, (1, 2)).ravel() for shift in shifts])
        left, right = left + share * views.T @ views, right + share * views.T @ label.ravel()
    expected = np.linalg.solve(left, right).reshape(CHANNELS, SIDE, SIDE)
    np.testing.assert_allclose(
        fourier.inverse_finely(learner._filter, SIDE, 1), expected, atol=2e-5
    )


def test_the_response_peaks_on_a_target_moved_by_a_fraction_of_a_cell():
    features, learner = sample(2), new_filter()
    learner.observe(learner.transform(features), (4.0, 5.0), 1.0)
    learner.solve(50)
    moved = np.fft.ifft2(ndimage.fourier_shift(np.fft.fft2(features), (0, -1.5, 2.5))).real
    response = learner.respond(learner.transform(moved.astype(np.float32)))
    assert np.unravel_index(response.argmax(), response.shape) == (7, 13)
    assert response.max() == pytest.approx(
        learner.respond(learner.transform(features))[10, 8], 1e-4
    )


def test_an_empty_sample_teaches_nothing():
    learner = new_filter()
    learner.observe(learner.transform(np.zeros((CHANNELS, SIDE, SIDE), np.float32)), (0, 0), 1.0)
    learner.solve(10)
    assert not learner.respond(learner.transform(sample(0))).any()
