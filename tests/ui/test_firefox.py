import pytest

from parttrack import track
from parttrack.io.track_files import TRACK_HEADER, format_rows
from tests.ui.firefox import ENTER, PROGRAM, running_firefox
from tests.ui.serving import until

_PICTURE_ON_STAGE = """(() => {
  const stage = document.getElementById("stage");
  const { x, y } = stage.getBoundingClientRect();
  const { width, height } = stage;
  const { data } = stage.getContext("2d").getImageData(0, 0, width, height);
  const painted = (_, at) => at % 4 === 3 && data[at] > 127;
  return [data.findIndex(painted), data.findLastIndex(painted)]
    .map((at) => [x + ((at >> 2) % width), y + Math.floor((at >> 2) / width)]);
})()"""


@pytest.mark.skipif(PROGRAM is None, reason="There is no Firefox on the PATH.")
def test_draw_track_correct_and_download(client, folder, tmp_path):
    with running_firefox(tmp_path / "profile", tmp_path) as firefox:
        firefox.open(client.address)
        firefox.wait_for("#stage", "dataset.frame", "0")
        (left, top), (right, _) = firefox.evaluate(_PICTURE_ON_STAGE)

        def at(x, y):
            scale = (right + 1 - left) / 200
            return left + scale * x, top + scale * y

        firefox.drag(at(10, 20), at(20, 30))
        firefox.wait_for("[data-command=track]", "disabled", False)
        firefox.click("#objects input")
        firefox.type(f"token{ENTER}")
        firefox.click("[data-command=track]")
        firefox.wait_for("#stage", "dataset.frame", "39")
        firefox.wait_for("#activity", "textContent", "All tracked.")
        firefox.type("d")
        firefox.wait_for("#stage", "dataset.frame", "20")
        firefox.drag(at(150, 70), at(160, 80))
        firefox.click("[data-command=download]")

        download = tmp_path / "squares.track.csv"
        until(lambda: download.exists() and download.stat().st_size)
        assert firefox.faults == []
    assert client.saved() == {
        (1, 0): pytest.approx((10, 20, 10, 10), abs=0.5),
        (1, 20): pytest.approx((150, 70, 10, 10), abs=0.5),
    }
    assert download.read_text() == TRACK_HEADER + format_rows(track(folder, client.file))
    assert ",token," in download.read_text()
