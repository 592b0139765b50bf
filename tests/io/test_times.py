from dataclasses import replace

import numpy as np
import pytest

from parttrack import export, render
from tests.io.rows import rows_of
from tests.media.clips import write_clip


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """80 frames at 50 a second."""
    return write_clip(tmp_path_factory.mktemp("clips") / "fast.mkv", 80, stamps=range(0, 1600, 20))


def timed(times):
    return rows_of([(10, 10, 20, 20)] * len(times), times=times)


@pytest.mark.parametrize("job", ["mot", "motion", "blur"])
@pytest.mark.parametrize(
    "times", [np.arange(40) / 25, np.r_[0:30, 35:85] / 50], ids=["half the rate", "frames dropped"]
)
def test_the_track_of_another_copy_is_refused(clip, tmp_path, job, times):
    def run():
        if job == "blur":
            return render(clip, timed(times), tmp_path / "out.mp4", blur=True)
        return export(clip, timed(times), job, tmp_path / "out")

    with pytest.raises(ValueError, match=r"does not fit: its frame .* another frame rate"):
        run()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rate", [0.1, 25, 29.97, 240, 10_000])
def test_a_whole_track_made_with_fps_fits(clip, tmp_path, rate):
    export(clip, timed((np.arange(80) / rate).round(6)), "mot", tmp_path / "out")
    assert len(np.loadtxt(tmp_path / "out", delimiter=",")) == 80


def test_a_part_made_with_fps_needs_it_again_only_where_frames_matter(clip, tmp_path):
    rows = timed(np.arange(20) / 60)
    with pytest.raises(ValueError, match="made with --fps 60, give that here too"):
        export(clip, rows, "mot", tmp_path / "out")
    export(clip, rows, "mot", tmp_path / "out", fps=60)
    export(clip, rows, "motion", tmp_path / "out")
    assert (tmp_path / "out").read_text().splitlines()[-1].startswith("19,0.316667,")


@pytest.mark.parametrize("rate", [1, 240, 10_000])
def test_a_part_in_slow_motion_or_time_lapse_fits(clip, tmp_path, rate):
    export(clip, timed((np.arange(20) / rate).round(6)), "mot", tmp_path / "out")
    assert len(np.loadtxt(tmp_path / "out", delimiter=",")) == 20


@pytest.mark.parametrize("decimals", [0, 1, 2])
def test_rounded_times_and_copied_rows_fit(clip, tmp_path, decimals):
    rows = timed((np.arange(60) / 50).round(decimals))
    rows += [replace(rows[-1], frame=frame) for frame in range(60, 70)]
    export(clip, rows, "mot", tmp_path / "out")
    assert len(np.loadtxt(tmp_path / "out", delimiter=",")) == 70
