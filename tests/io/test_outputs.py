import sys

import pytest

from parttrack.io.outputs import GrowingFile, atomic_output, check_outputs


@pytest.mark.skipif(sys.platform == "win32", reason="Links need privileges on Windows")
def test_outputs_that_would_do_harm_are_refused(tmp_path):
    source = tmp_path / "clip.mp4"
    source.write_text("video")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    for name, cause in [
        ("clip.mp4", "also an input"),
        ("soft", "also an input"),
        ("hard", "also an input"),
        ("gone/out.csv", "folder does not exist"),
        (".", "is a folder"),
        ("new.png", "would be a frame"),
        ("first.csv", "also another output"),
    ]:
        with pytest.raises(ValueError, match=cause):
            check_outputs([tmp_path / "first.csv", tmp_path / name], [source, tmp_path, None])


@pytest.mark.skipif(sys.platform == "win32", reason="Links need privileges on Windows")
def test_an_atomic_output_appears_whole_or_not_at_all(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.write_text("earlier")
    path.chmod(0o600)
    link.symlink_to(path)

    def write(fail):
        with atomic_output(link) as scratch:
            scratch.write_text("later")
            if fail:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(fail=True)
    assert (path.read_text(), set(tmp_path.iterdir())) == ("earlier", {path, link})
    write(fail=False)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("later", 0o600)
    assert link.is_symlink()


def test_a_growing_file_replaces_the_earlier_one_at_its_first_write(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("earlier")
    with GrowingFile(path) as file:
        assert path.read_text() == "earlier"
        file.write("one\n")
        assert path.read_text() == "one\n"
        file.write("two\n")
        assert path.read_text() == "one\ntwo\n"
