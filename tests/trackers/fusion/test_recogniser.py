"""The descriptor network against the one that was trained, and the classifier on known scenes."""

import pickle

import numpy as np
import pytest
from scipy import ndimage

from parttrack import Box
from parttrack.learning.convolution import named_layers
from parttrack.synthetic import Scene
from parttrack.trackers.fusion import descriptor
from parttrack.trackers.fusion.parts import View
from parttrack.trackers.fusion.recogniser import Recogniser
from parttrack.vision.frame import Frame

FIRST, MOVED = Box(130, 90, 40, 48), Box(175, 60, 40, 48)


def frames_of(seed):
    return [Frame(picture) for picture in Scene([[FIRST, MOVED]], noise=2, seed=seed)]


def glance(recogniser, frame, box):
    return recogniser.glance(View.around(frame, box).crop.pixels)


def test_the_features_are_those_of_the_network_as_trained(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from training.fit_descriptor import DescriptorNetwork
    from training.optimising import save

    torch.manual_seed(0)
    trained = DescriptorNetwork().eval()
    pixels = np.random.default_rng(0).uniform(0, 255, (3, 128, 128)).astype("f4")
    save(trained, tmp_path / "descriptor.npz")
    with np.load(tmp_path / "descriptor.npz") as stored:
        layers = named_layers({name: stored[name].astype("f4", order="C") for name in stored})
    monkeypatch.setattr(descriptor, "_layers", lambda: layers)
    expected = trained(torch.tensor(pixels).permute(1, 2, 0)[None])[0].detach().numpy()
    np.testing.assert_allclose(
        descriptor.feature_maps(pixels), expected, atol=0.01 * expected.std()
    )


def test_a_descriptor_is_the_weighted_mean_of_its_neighbourhood():
    maps = np.random.default_rng(0).standard_normal((8, 8, 5), np.float32)
    weights = np.outer([1, 2, 1], [1, 2, 1])[..., None]
    sums = ndimage.correlate(maps, weights)[2:6, 2:6].reshape(16, 5)
    expected = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    np.testing.assert_allclose(descriptor.descriptors(maps, 2, 5), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_the_object_is_known_in_another_place_and_the_ground_it_left_is_not(seed):
    first, second = frames_of(seed)
    recogniser = Recogniser(first, FIRST)
    moved, left = (glance(recogniser, second, box).recognition for box in (MOVED, FIRST))
    assert moved.likeness > left.likeness + 0.3
    assert moved.like_first > moved.like_scene
    assert recogniser.best_place(second, FIRST, turn=0).iou(MOVED) > 0.5


def test_no_place_beyond_the_frame_is_proposed():
    frame, corner = frames_of(0)[0], Box(0, 0, 40, 48)
    recogniser = Recogniser(frame, corner)
    places = [recogniser.best_place(frame, corner.shifted(-20, -24), turn) for turn in range(8)]
    assert places[0] is not None
    assert min(min(place.centre) for place in places if place) >= 0


def test_a_new_view_is_learned_and_memory_stays_bounded():
    first, other = frames_of(0)[0], frames_of(1)[0]
    recogniser, sizes = Recogniser(first, FIRST), []
    assert glance(recogniser, other, FIRST).recognition.likeness < 0.5
    for _ in range(60):
        recogniser.learn(other, FIRST, glance(recogniser, other, FIRST), frames=100)
        sizes.append(len(pickle.dumps(recogniser)))
    assert min(glance(recogniser, one, FIRST).recognition.likeness for one in (first, other)) > 0.8
    assert sizes[-1] <= sizes[30]


def test_an_object_that_fills_the_frame_needs_no_scene():
    frame = frames_of(0)[0]
    recognition = glance(Recogniser(frame, frame.bounds), frame, frame.bounds).recognition
    assert recognition.likeness > 0.9
    assert recognition.like_scene == 0
