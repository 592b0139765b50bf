import csv
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parttrack import Box, Keyframe, Row, State
from parttrack.io.track_files import read_keyframes, read_track, write_keyframes, write_track

SAMPLES = Path(__file__).parent / "samples"
KEYFRAMES = [
    Keyframe(0, 1, (10, 20.5, 30, 40), "mouse, white"),
    Keyframe(1, 2, (-4, 60, 25, 25), "=café"),
    Keyframe(2, 2, None, "=café"),
]
ROWS = [
    Row(0, 0.0, 1, "mouse, white", Box(10, 20.5, 30, 40), 1.0, State.TRACKING, True),
    Row(1, 0.04, 1, "mouse, white", Box(11.25, 21, 30, 40), 0.61, State.OCCLUDED, False),
    Row(1, 0.04, 2, "=café", Box(-4, 60, 25, 25), 1.0, State.TRACKING, True),
    Row(2, 0.08, 1, "mouse, white", None, 0.08, State.LOST, False),
    Row(2, 0.08, 2, "=café", None, 0.0, State.ABSENT, True),
]
HEADER = "frame,id,x,y,w,h\n"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "keys.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def test_the_files_of_release_0_1_still_open():
    """The samples stand for users' saved work. Add new ones; never change these."""
    assert list(read_track(SAMPLES / "track-0.1.csv")) == ROWS
    assert read_keyframes(SAMPLES / "track-0.1.csv") == KEYFRAMES
    assert read_keyframes(SAMPLES / "keyframes-0.1.csv") == KEYFRAMES


def test_what_is_written_matches_the_samples(tmp_path):
    write_track(tmp_path / "a.csv", ROWS)
    write_keyframes(tmp_path / "b.csv", KEYFRAMES[::-1])
    assert (tmp_path / "a.csv").read_bytes() == (SAMPLES / "track-0.1.csv").read_bytes()
    assert (tmp_path / "b.csv").read_bytes() == (SAMPLES / "keyframes-0.1.csv").read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffframe,id,x,y,w,h\r\n7,1,10.5,20,30,40\r\n",
        "frame,id,x,y,w,h\r7,1,10.5,20,30,40",
        "frame\tid\tx\ty\tw\th\n7\t1\t10,5\t20\t30\t40\n",
        "sep=;\nFrame;ID;X;Y;W;H\n7;1;10,5;20;30;40\n;;;;;\n",
        'Mice, day 2\n\n"frame", "id", x , y, w, h,,\n\n7.0, 1, "10,5", 2e1, 30, 40,,\n',
        ",h,w,y,x,id,frame,note,keyframe\n0,40,30,20,10.5,1,7,,TRUE\n1,a,b,c,d,1,8,,FALSE\n",
    ],
)
def test_files_as_people_save_them(saved, content):
    assert read_keyframes(saved(content)) == [Keyframe(7, 1, (10.5, 20, 30, 40))]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("frame,id,x,y,w\n", "has no column h"),
        ("frame,id,x,y,w,h,X\n", "line 1: two columns are called x"),
        (b"PK\x03\x04\x14\0\x06\0", "is not a text file"),
        (HEADER + "0,1,10,5,20,30,40\n", "line 2: it has 7 cells"),
        (HEADER + "0,1,10\n", "line 2: it has 3 cells"),
        (HEADER + "\n0,1,10,,30,40\n", "line 3: y must be a number, not empty"),
        (HEADER + "0,1,nan,5,30,40\n", "line 2: x must be a number"),
        (HEADER + "0,1,1,5,0,40\n", "line 2: the box is 0 wide"),
        (HEADER + "-1,1,1,5,9,40\n", "line 2: frame must be a whole number"),
        (HEADER + "0,1.5,1,5,9,40\n", "line 2: id must be a whole number"),
        (HEADER + '0,1,"1,234",5,9,40\n', "line 2: x is '1,234', which could be 1234"),
        ("frame;id;x;y;w;h\n1.000;1;1;5;9;40\n", "line 2: frame is '1.000', which could be 1000"),
        (HEADER + '"12,000",1,1,5,9,40\n', "line 2: frame is '12,000', which could be 12000"),
        ("frame;id;x;y;w;h\n120.000;1;1;5;9;40\n", "line 2: frame is '120.000', which could"),
        ("frame\tid\tx\ty\tw\th\n2.000\t1\t1\t5\t9\t40\n", "line 2: frame is '2.000', which"),
        ("frame,id,x,y,w,h,label\r\n0,1,1,5,9,40,、".encode("cp932"), "Save it as"),
        pytest.param(HEADER + "," * 2**21, "line 2: longer than", id="endless line"),
        (HEADER + '0,1,1,5,9,"40\n1,1,1,5,9,40\n', "line 2"),
        ("frame,id,x,y,w,h,keyframe\n0,1,1,5,9,40,maybe\n", "line 2: keyframe must be 1 or 0"),
    ],
)
def test_faults_are_named_with_their_line(saved, content, cause):
    with pytest.raises(ValueError, match=f"keys.csv.*{cause}"):
        read_keyframes(saved(content))


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        *product(["tête", "€5 œuf", "é" * 9], ["cp1252", "utf-8", "utf-8-sig", "utf-16"]),
        *product(["猫" * 8, "عربي", "😀"], ["utf-8", "utf-16"]),
    ],
)
def test_excels_encodings_give_the_same_label_however_late_it_comes(saved, label, encoding):
    text = "frame;id;x;y;w;h;label\r\n" + ";;;\r\n" * 5000 + f"0;1;132,5;67;41;50;{label}\r\n"
    assert read_keyframes(saved(text.encode(encoding))) == [
        Keyframe(0, 1, (132.5, 67, 41, 50), label)
    ]


def test_an_accent_is_the_same_however_it_is_stored(saved):
    path = saved("frame,id,x,y,w,h,label\n0,1,1,2,3,4,te\u0302te\n")
    assert read_keyframes(path)[0].label == next(read_track(path)).label == "t\xeate"


def test_in_an_edited_track_the_box_decides_the_state(saved):
    path = saved("frame,id,x,y,w,h,state\n0,1,1,2,3,4,lost\n1,1,,,,,tracking\n2,1,,,,,Absent\n")
    assert [row.state for row in read_track(path)] == ["tracking", "lost", "absent"]


def test_a_track_is_streamed(saved):
    rows = read_track(saved(HEADER + "0,1,1,2,3,4\n" * 100 + "broken\n"))
    assert next(rows).box == (1, 2, 3, 4)
    with pytest.raises(ValueError, match="line 102"):
        list(rows)


places, sides = st.floats(-1e4, 1e4), st.floats(2, 1e4)
labels = st.text(st.sampled_from("'=+-@\",;#\r\n\t <&aé1"), max_size=6)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.builds(Box, places, places, sides, sides), labels, st.booleans())
def test_a_row_survives_writing_and_reading(tmp_path_factory, box, label, keyframe):
    label = Keyframe(0, 1, None, label).label
    path = tmp_path_factory.getbasetemp() / "survivor.csv"
    write_track(path, [Row(3, None, 2, label, box, 0.5, State.TRACKING, keyframe)])
    (row,) = read_track(path)
    assert (row.label, row.time, row.keyframe) == (label, None, keyframe)
    assert row.box == (box if keyframe else pytest.approx(box, abs=1e-4))
    with path.open(newline="", encoding="utf-8") as file:
        assert not next(csv.DictReader(file))["label"].startswith(tuple("=+-@"))
