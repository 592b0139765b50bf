"""The shift between two pictures of one scene, however large, by phase correlation."""

import numpy as np

from parttrack.arrays import Floats

_BLUR = 2.5  # pixels, for parallax and a little zoom
_SIGNIFICANT = 4.0  # standard deviations


def shift_between(before: Floats, after: Floats) -> tuple[int, int]:
    """How far right and down the scene has moved, up to half the picture; none if unclear."""
    rows, columns = before.shape
    cross = np.fft.rfft2(after - after.mean()) * np.fft.rfft2(before - before.mean()).conj()
    frequencies = np.fft.fftfreq(rows)[:, None] ** 2 + np.fft.rfftfreq(columns) ** 2
    weights = np.exp(-2 * (np.pi * _BLUR) ** 2 * frequencies) / (abs(cross) + 1e-6)
    scores = np.fft.irfft2(cross * weights, (rows, columns))
    if scores.max() <= _SIGNIFICANT * scores.std():
        return 0, 0
    y, x = divmod(int(scores.argmax()), columns)
    return (x + columns // 2) % columns - columns // 2, (y + rows // 2) % rows - rows // 2
