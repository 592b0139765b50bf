import numpy as np
import pytest

from parttrack.geometry import Box
from parttrack.synthetic import Scene
from parttrack.trackers.wpm.model import PartModel
from parttrack.trackers.wpm.options import WeightedPartsOptions
from parttrack.vision.frame import Frame

BOX = Box(120, 90, 60, 48)
PICTURE = Scene([[BOX]])[0]


def model_of(**options):
    return PartModel(Frame(PICTURE), BOX, WeightedPartsOptions(**options))


def maps_of(model, picture):
    window = model.search_window(Frame(picture), BOX)
    appearance = model.responses(window)
    return window, appearance.maps, model.weighted(window, appearance)


def test_each_score_is_multiplied_by_the_weight_of_the_patch_under_it():
    model = model_of(search_cells=6)
    window, plain, weighted = maps_of(model, PICTURE)
    assert np.array_equal(weighted[0], plain[0])
    for y, x in np.ndindex(13, 13):
        patches = model._grey_patches(window, np.full((4, 1), y * 13 + x))[:, 0]
        trust = np.minimum(model._mixtures.weights(patches) * np.exp(0.5), 1)
        expected = plain[1:, y, x].clip(0) * trust
        assert weighted[1:, y, x] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("part", range(4))
def test_lowering_a_weight_never_raises_a_score(part):
    model = model_of()
    before, _ = model.infer(maps_of(model, PICTURE)[2], 0.0)
    model._mixtures.mixing[part] *= 0.3
    after, _ = model.infer(maps_of(model, PICTURE)[2], 0.0)
    assert (after <= before).all()
    assert after.max() < before.max()


@pytest.mark.parametrize("part", range(4))
def test_covering_a_part_lowers_its_weight_most(part):
    model = model_of(part_choice="grid")
    left, top, right, bottom = map(
        round, model.part_boxes(BOX, np.zeros((4, 2), int))[part].corners
    )
    covered = PICTURE.copy()
    covered[top:bottom, left:right] = 250
    seen, hidden = (model.measure_given(Frame(p), BOX).weights[1:] for p in (PICTURE, covered))
    assert (hidden / seen).argmin() == part
    assert hidden[part] < 0.5 * seen[part]


def test_a_negative_score_counts_as_nothing_even_without_weights():
    _, plain, weighted = maps_of(model_of(part_weights=False), PICTURE)
    assert plain[1:].min() < 0
    assert np.array_equal(weighted[1:], plain[1:].clip(0))
