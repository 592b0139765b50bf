"""Tone mapping from HDR (the HLG and PQ of ITU-R BT.2100) to 8-bit BT.709.

FFmpeg's scaler can do this too, but takes seconds to set up each converter.
"""

from functools import cache

import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

from parttrack.compiled import kernel
from parttrack.media.frames import Bytes

_REFERENCE_WHITE_NITS = 203
_HLG_PEAK_NITS, _HLG_SYSTEM_GAMMA = 1000, 1.2
_PQ_PEAK_NITS = 10_000
_DISPLAY_GAMMA = 2.4
_KNEE = 0.6
"""Light up to this share of reference white is unchanged. Brighter light is compressed."""
_STEPS = 4095

_BT2020_TO_BT709 = (
    (1.6605, -0.5876, -0.0728),
    (-0.1246, 1.1329, -0.0083),
    (-0.0182, -0.1006, 1.1187),
)
_P3_TO_BT709 = (1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0982)
_TO_BT709 = {ColorPrimaries.BT709.value: np.eye(3), ColorPrimaries.SMPTE432.value: _P3_TO_BT709}

_Table = NDArray[np.float32]


def tone_map(signal: NDArray[np.uint16], transfer: int, primaries: int) -> Bytes:
    """Full-range 16-bit R'G'B' with these FFmpeg colour tags, as an SDR display should show it."""
    matrix = np.array(_TO_BT709.get(primaries, _BT2020_TO_BT709), np.float32)
    rgb = np.empty(signal.shape, np.uint8)
    _tone_map(np.ascontiguousarray(signal), matrix, *_lookup_tables(transfer), rgb)
    return rgb


@cache
def _lookup_tables(transfer: int) -> tuple[_Table, Bytes]:
    """Linear light, with reference white at 1, by signal; and the output value by light.

    The second is indexed by the square root, which keeps its steps fine in the shadows.
    """
    signal = np.linspace(0, 1, 2**16)
    if transfer == ColorTrc.ARIB_STD_B67:
        a, b, c = 0.17883277, 0.28466892, 0.55991073
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
        # System gamma goes on each channel, as in SDR television and FFmpeg's zscale filter.
        # BT.2100 puts it on luminance, which looks paler than an SDR camera's picture.
        nits = _HLG_PEAK_NITS * scene**_HLG_SYSTEM_GAMMA
    else:
        m1, m2, c1, c2, c3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875
        root = signal ** (1 / m2)
        nits = _PQ_PEAK_NITS * (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1)
    encoded = np.round(255 * np.linspace(0, 1, _STEPS + 1) ** (2 / _DISPLAY_GAMMA))
    return (nits / _REFERENCE_WHITE_NITS).astype(np.float32), encoded.astype(np.uint8)


@kernel
def _tone_map(
    signal: NDArray[np.uint16], matrix: _Table, linear: _Table, encoded: Bytes, rgb: Bytes
) -> None:
    real = np.float32
    zero, knee, headroom, steps = real(0), real(_KNEE), real(1 - _KNEE), real(_STEPS)
    for y in range(signal.shape[0]):
        for x in range(signal.shape[1]):
            r, g, b = linear[signal[y, x, 0]], linear[signal[y, x, 1]], linear[signal[y, x, 2]]
            red = max(matrix[0, 0] * r + matrix[0, 1] * g + matrix[0, 2] * b, zero)
            green = max(matrix[1, 0] * r + matrix[1, 1] * g + matrix[1, 2] * b, zero)
            blue = max(matrix[2, 0] * r + matrix[2, 1] * g + matrix[2, 2] * b, zero)
            # A Reinhard curve above the knee. One factor for all channels keeps the hue.
            peak = max(red, green, blue, knee)
            factor = (knee + headroom * (peak - knee) / (headroom + peak - knee)) / peak
            rgb[y, x, 0] = encoded[np.uint32(np.sqrt(red * factor) * steps + real(0.5))]
            rgb[y, x, 1] = encoded[np.uint32(np.sqrt(green * factor) * steps + real(0.5))]
            rgb[y, x, 2] = encoded[np.uint32(np.sqrt(blue * factor) * steps + real(0.5))]
