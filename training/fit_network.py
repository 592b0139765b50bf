"""Train the part network on the groups that `training.samples` wrote, and save its weights.

python -m training.fit_network FOLDER --steps 20000
"""

from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from training.network import PartNetwork, within
from training.optimising import mixed_precision, parsed_arguments, stored_samples, train
from training.samples import VIEWS

WEIGHTS = Path(__file__).parents[1] / "src/parttrack/trackers/fusion/network.npz"
GROUPS_A_STEP = 8
FIRST, PARTNER, STALE = [0] * (VIEWS - 1), [2, 1, 4, 3, 6, 5], [4, 4, 6, 6, 2, 2]
STALE_SHARE = 0.2
"""After a loss the recent view is old, so some crops remember one from another pair."""


def augmented(groups, rng):
    """The groups as tensors, mirrored, transposed and recoloured at random."""
    batch = {name: torch.from_numpy(groups[name].copy()) for name in groups.dtype.names}
    if rng is None:
        return batch | {"pixels": batch["pixels"].float()}
    pictures = ("pixels", "likelihood", "masks")
    for axis, chance, swap in ((3, 0.5, [2, 1, 0, 3]), (2, 0.2, [0, 3, 2, 1])):
        if rng.random() < chance:
            batch |= {name: batch[name].flip(axis) for name in pictures}
            batch["boxes"] = batch["boxes"][..., swap]
            batch["boxes"][..., 3 - axis :: 2] = 1 - batch["boxes"][..., 3 - axis :: 2]
    if rng.random() < 0.25:
        batch |= {name: batch[name].transpose(2, 3).contiguous() for name in pictures}
        batch["boxes"] = batch["boxes"][..., [1, 0, 3, 2]]
    mixing = np.array([np.eye(3)[rng.permutation(3)] for _ in groups])[:, None]
    mixing = mixing * np.exp(rng.normal(0, 0.1, (len(groups), 1, 1, 3)))
    mixing = mixing * np.exp(rng.normal(0, 0.05, (len(groups), VIEWS, 1, 1)))
    pixels = batch["pixels"].float()
    return batch | {"pixels": (pixels.flatten(2, 3) @ torch.tensor(mixing).float()).view_as(pixels)}


def iou(first, second):
    shared = torch.minimum(first[:, 2:], second[:, 2:]) - torch.maximum(first[:, :2], second[:, :2])
    shared = shared.clamp(min=0).prod(1)
    areas = [(box[:, 2:] - box[:, :2]).clamp(min=0).prod(1) for box in (first, second)]
    return shared / (areas[0] + areas[1] - shared + 1e-6)


def losses(network, batch, recent_views=PARTNER):
    def views(values, which=slice(1, None)):
        return values[:, which].flatten(0, 1)

    with mixed_precision():
        encoded = network.encode(batch["pixels"].flatten(0, 1))
        features, keys = (rows.unflatten(0, (-1, VIEWS)) for rows in encoded)
        truth, prior, memory, bounds = batch["boxes"].unbind(2)
        first, recent = (
            [views(v, at) for v in (keys, memory, bounds)] for at in (FIRST, recent_views)
        )
        seen = (views(v) for v in (features, keys, batch["likelihood"] / 255, prior, bounds))
        out = network.decode(*seen, first, recent)

    truth, present = views(truth), views(batch["present"]).float()
    share = present / present.sum()
    overlap, errors = iou(out["corners"], truth), (out["corners"] - truth).abs()
    masks = views(batch["masks"]).flatten(1, 2) / 255
    drawn = batch["drawn"].repeat_interleave(VIEWS - 1)[:, None]
    place, inside = within(truth)
    # Real footage has no outline and no labelled occlusion, only what was pasted on it.
    outline_known = drawn | (inside[..., 0] == 0)
    hidden_known = inside[..., 0] * (0.3 + 0.7 * (drawn | (masks[..., 1] > 0)))
    matched = inside[..., 0] * (1 - masks[..., 1]) * torch.where(drawn, masks[..., 0], 0.5)
    matched = matched * present[:, None]
    misses = (out["recalled"][0][..., 1:3] - place).abs().sum(2)
    target = torch.stack([present, (overlap * present).detach()], 1)
    laplace = errors.detach() * (-out["log_errors"]).exp() + out["log_errors"]
    terms = {
        "box": 3 * share @ (1 - overlap + errors.sum(1) / 2),
        "errors": 0.2 * share @ laplace.mean(1),
        "quality": 1.5 * cross_entropy(out["quality"], target),
        "outline": 2 * cross_entropy(out["masks"][..., 0], masks[..., 0], outline_known.float()),
        "hidden": 4 * cross_entropy(out["masks"][..., 1], masks[..., 1], hidden_known),
        "matches": 0.3 * (matched * misses).sum() / matched.sum(),
    }
    return terms, {"IoU": share @ overlap, "prior IoU": share @ iou(views(prior), truth)}


def main():
    arguments = parsed_arguments(__doc__, WEIGHTS)
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), PartNetwork()
    sets, held_out = stored_samples(arguments.folder)
    sizes = np.array([len(groups) for groups in sets])

    def batch_losses():
        groups = sets[rng.choice(len(sets), p=sizes / sizes.sum())]
        batch = augmented(groups[rng.integers(len(groups), size=GROUPS_A_STEP)], rng)
        recent_views = np.where(rng.random(VIEWS - 1) < STALE_SHARE, STALE, PARTNER).tolist()
        return losses(network, batch, recent_views)

    def held_out_losses():
        return [losses(network, augmented(some, None)) for some in np.split(held_out, 25)]

    train(network, arguments, batch_losses, held_out_losses)


if __name__ == "__main__":
    main()
