"""The part network in Numba against the one that was trained, in PyTorch."""

from importlib.resources import files

import numpy as np
import pytest

from parttrack.trackers.fusion.network import FIRST, RECENT, PartNetwork, pooled


def test_the_votes_are_those_of_the_network_as_trained(tmp_path):
    torch = pytest.importorskip("torch")
    from training.network import PartNetwork as Trained
    from training.optimising import save

    torch.manual_seed(0)
    rng, trained = np.random.default_rng(0), Trained()
    pixels = rng.uniform(0, 255, (3, 16, 16, 3)).repeat(4, axis=1).repeat(4, axis=2).astype("f4")
    likelihood = rng.random((1, 32, 32), np.float32)
    boxes = (0.3, 0.25, 0.75, 0.7), (0.2, 0.3, 0.7, 0.8), (0.28, 0.22, 0.72, 0.78)
    bounds = (-1.0, 0.2, 0.9, 3.0)
    with torch.no_grad():
        for layer in trained.layers.values():
            if layer.norm:
                layer.norm.running_mean.normal_(0, 0.2)
                layer.norm.running_var.uniform_(0.5, 1)
        features, keys = trained.eval().encode(torch.tensor(pixels))
        first, recent, prior, frame = torch.tensor([*boxes, bounds])[:, None]
        memories = (keys[:1], first, frame), (keys[1:2], recent, frame)
        expected = trained.decode(
            features[2:], keys[2:], torch.tensor(likelihood), prior, frame, *memories
        )
    save(trained, tmp_path / "network.npz")

    with np.load(tmp_path / "network.npz") as stored:
        network = PartNetwork({name: stored[name].astype("f4", order="C") for name in stored})
    views = [network.encode(crop.transpose(2, 0, 1).copy()) for crop in pixels]
    memories = [
        network.remember(slot, views[slot], boxes[slot], bounds) for slot in (FIRST, RECENT)
    ]
    votes = network.vote(views[2], likelihood[0], boxes[2], bounds, memories)
    assert votes.corners == pytest.approx(expected["corners"][0].tolist(), abs=1e-3)
    assert votes.errors == pytest.approx(expected["log_errors"][0].exp().tolist(), rel=1e-2)
    assert [votes.presence, votes.quality] == pytest.approx(
        expected["quality"][0].tolist(), abs=5e-3
    )
    first, recent = expected["recalled"]
    cells = torch.cat([expected["masks"].sigmoid(), first[..., [0, 6]], recent[..., :1]], 2)
    np.testing.assert_allclose(votes.cells.reshape(cells.shape), cells, atol=5e-3)


def test_pooling_takes_the_mean_over_each_piece_of_the_box():
    cells = np.random.default_rng(0).random((16, 16, 2), np.float32)
    fine = cells.repeat(10, axis=0).repeat(10, axis=1)[15:105, 33:153]
    expected = fine.reshape(3, 30, 3, 40, 2).mean(axis=(1, 3)).reshape(9, 2)
    corners = tuple(np.array([33, 15, 153, 105]) / 160)
    np.testing.assert_allclose(pooled(cells, corners, 3), expected, atol=1e-5)


def test_the_learned_weights_take_less_than_a_megabyte():
    shipped = [
        one for one in files("parttrack.trackers.fusion").iterdir() if one.name.endswith(".npz")
    ]
    assert 0 < sum(len(one.read_bytes()) for one in shipped) < 1_000_000
