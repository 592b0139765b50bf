import pytest

from parttrack.vision.peaks import parabola_vertex


@pytest.mark.parametrize(
    ("peak", "expected"), [(0, 0), (0.3, 0.3), (-0.45, -0.45), (2, 0.5), (-2, -0.5)]
)
def test_the_vertex_of_a_known_parabola_is_found_within_half_a_step(peak, expected):
    values = (7 - 3 * (x - peak) ** 2 for x in (-1, 0, 1))
    assert parabola_vertex(*values) == pytest.approx(expected)


@pytest.mark.parametrize("values", [(1, 1, 1), (1, 2, 3), (2, 0, 1), (0, float("nan"), 1)])
def test_values_without_a_maximum_give_no_offset(values):
    assert parabola_vertex(*values) == 0
