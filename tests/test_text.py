import pytest

from parttrack.text import frame_ranges, parse_boolean


@pytest.mark.parametrize(
    ("texts", "value"),
    [
        (["1", "1.00", "TRUE", "on", "Yes", "x"], True),
        (["0", "0,0", "False", "off", "no"], False),
        (["", "2", "10", "0.5", "maybe"], None),
    ],
)
def test_booleans(texts, value):
    assert [parse_boolean(text) for text in texts] == [value] * len(texts)


def test_frame_ranges():
    assert frame_ranges([(4, 4)]) == "frame 4"
    assert frame_ranges([(3, 7), (12, 12)], 2) == "frames 3-7, 12, and 2 more stretches"
