"""Whether a track's times are those of a video, or of a copy of it at another frame rate."""

import numpy as np

from parttrack.arrays import Doubles, Integers
from parttrack.media.decoding import DEFAULT_RATE
from parttrack.media.frames import Source
from parttrack.media.video import VideoSource

_FINEST_DECIMALS = 6
_SAME_LENGTH = 0.02  # the share by which two copies of a video may differ in duration
_COPY_RATES = (0.15, 3.5)  # times the video's: beyond them lie time-lapse and slow motion


def check_times(
    name: str, frames: Integers, times: Doubles, source: Source, *, strict: bool
) -> None:
    """Raise `ValueError` if the rows, in order of frame, seem to be of another copy of `source`.

    A track that was made with --fps has even times that are not the video's. So has a track of a
    copy, but only the first ends on the video's last frame. Even times that end elsewhere could be
    either. They pass unless the check is `strict` and their rate is one that a copy might have.
    """
    timed = ~np.isnan(times)
    if not isinstance(source, VideoSource) or source.start_time is None or not timed.any():
        return  # one side has no times of its own
    shown, reaches_end = source.times(), frames[-1] == source.count() - 1
    frames, times = frames[timed], times[timed]
    rounding, interval = _rounding(times), 1 / float(source.rate or DEFAULT_RATE)
    fits = np.abs(times - shown[frames]) <= (rounding + interval) / 2
    # A row that was copied to another frame repeats a time that fits where it came from.
    wrong = ~np.isin(times, times[fits])
    if not wrong.any():
        return
    rate = _even_rate(frames, times, rounding)
    lasts_as_long = abs(times[-1] - shown[-1]) <= _SAME_LENGTH * shown[-1] + 2 * interval
    like_a_copy = rate and strict and _COPY_RATES[0] < rate * interval < _COPY_RATES[1]
    if rate and (reaches_end or not (like_a_copy or lasts_as_long)):
        return
    row = np.flatnonzero(wrong)[-1]
    cure = (
        f"was made with --fps {rate:.5g}, give that here too"
        if rate
        else "is right, empty its times"
    )
    raise ValueError(
        f"{name} does not fit: its frame {frames[row]} is at {times[row]:.3f} s, but that of "
        f"{source.name} is at {shown[frames[row]]:.3f} s. It may be the track of a copy at another "
        f"frame rate: use that copy, or track this one. If the track {cure}."
    )


def _rounding(times: Doubles) -> float:
    """The unit of the last decimal, of which a spreadsheet may have kept few."""
    exact = (n for n in range(_FINEST_DECIMALS) if np.allclose(times, times.round(n), 0, 1e-9))
    return 10.0 ** -next(exact, _FINEST_DECIMALS)


def _even_rate(frames: Integers, times: Doubles, rounding: float) -> float | None:
    """The rate by which `times` are frame numbers divided, if there is one."""
    if not frames[-1] or times[-1] <= 0:
        return None
    interval = float(times[-1] / frames[-1])
    fits = np.abs(times - frames * interval) <= rounding + interval / 10
    return 1 / interval if np.isin(times, times[fits]).all() else None
