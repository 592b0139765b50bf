from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from parttrack.sam2 import load_network
from tests.sam2.pictures import ball, overlap


def prompt_then_follow(network):
    """The masks from a box, and those from the memory of it after the ball has moved."""
    image, box, _ = ball(network.size)
    features = network.encode(image)
    prompted = network.segment(features, box=box)
    kept = network.memorise(features, prompted.logits[0], prompted.pointers[0], certain=True)
    moved = network.encode(ball(network.size, 0.6, 0.4)[0])
    return prompted, network.segment(moved, memory=network.recall([kept]))


@pytest.mark.parametrize("size", [224, 448])
def test_outlines_a_ball_from_a_box_and_then_from_memory(weights, size):
    prompted, followed = prompt_then_follow(load_network(size))
    assert overlap(prompted.logits[0] > 0, ball(size)[2]) > 0.93
    assert overlap(followed.logits[followed.ious.argmax()] > 0, ball(size, 0.6, 0.4)[2]) > 0.93
    assert followed.presence > 0


def test_eight_bits_agree_with_floats(build_network):
    exact, quick = build_network(224, "float32"), load_network(224)
    image = ball(224)[0]
    for ours, theirs in zip(quick.encode(image)[:3], exact.encode(image)[:3], strict=True):
        assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.98
    for ours, theirs in zip(prompt_then_follow(quick), prompt_then_follow(exact), strict=True):
        best = theirs.ious.argmax()
        assert overlap(ours.logits[best] > 0, theirs.logits[best] > 0) > 0.97
        assert ours.ious[best] == pytest.approx(theirs.ious[best], abs=0.03)


@pytest.mark.parametrize("as_keys", [False, True])
def test_the_largest_products_do_not_saturate(as_keys):
    """This can fail only on an x86 CPU without VNNI."""
    runtime = pytest.importorskip("parttrack.sam2.runtime")
    from parttrack.sam2.graphs.builder import Affine, Graph

    ones = np.ones((64, 64), np.float32)
    matrix = np.random.default_rng(0).choice(np.float32([-1, 0, 0.5, 1]), (64, 64))
    graph, stored = Graph({}, "int8"), {}
    rows = graph.input("rows", 64, 64)
    if as_keys:
        keys = Graph({}, "int8")
        keys.output_keys("keys", keys.input("plain", 64, 64))
        stored = runtime.Session(keys.serialised())(plain=matrix.T.copy())
        graph.output("sums", graph.match_keys(rows, "keys", 64))
    else:
        graph.output("sums", graph.linear(rows, Affine(matrix, 0 * ones[0])))
    sums = runtime.Session(graph.serialised())(rows=ones, **stored)["sums"]
    np.testing.assert_allclose(sums, ones @ matrix, atol=0.3)


def test_threads_share_one_network_and_get_the_same_masks(weights):
    with ThreadPoolExecutor(3) as pool:
        networks = list(pool.map(load_network, [224] * 3))
        results = list(pool.map(prompt_then_follow, networks))
    assert networks[0] is networks[1] is networks[2]
    for _, followed in results:
        np.testing.assert_array_equal(followed.logits, results[0][1].logits)


def test_refuses_a_picture_of_another_shape(weights):
    with pytest.raises(ValueError, match=r"\(3, 224, 224\)"):
        load_network(224).encode(np.zeros((224, 224, 3), np.float32))
