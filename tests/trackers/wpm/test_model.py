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


def maps_of(model):
    window = model.search_window(Frame(PICTURE), BOX)
    responses = model.responses(window)
    return window, responses, model.weight_maps(window, responses)


def test_a_weight_map_holds_the_relative_weight_of_the_patch_at_each_place():
    model = model_of(search_cells=6)
    window, responses, weights = maps_of(model)
    patches = [model._grey_patches(window, np.full((4, 1), at))[:, 0] for at in range(13 * 13)]
    expected = np.transpose([model._mixtures.weights(one) for one in patches]).reshape(4, 13, 13)
    expected *= responses.maps[1:] > 0
    assert weights == pytest.approx(expected / expected.max(), abs=1e-5)


@pytest.mark.parametrize("part", range(4))
def test_lowering_a_weight_never_raises_a_score(part):
    model = model_of(part_weights=False)
    _, responses, weights = maps_of(model)
    assert (weights == 1).all()
    before, _ = model.infer(responses, weights, 0.0)
    weights[part] = 0.3
    after, _ = model.infer(responses, weights, 0.0)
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
    seen, hidden = (model.measure_given(Frame(p), BOX).weights for p in (PICTURE, covered))
    assert (hidden / seen).argmin() == part
    assert hidden[part] < 0.5 * seen[part]
