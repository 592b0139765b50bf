"""Train the part network on the groups that `training.samples` wrote, and save its weights.

python -m training.fit_network FOLDER --steps 20000
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from training.network import PartNetwork, within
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

    with torch.autocast("cpu", torch.bfloat16):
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


def summary(rows):
    means = {name: np.mean([row[name].item() for row in rows]) for name in rows[0]}
    return ", ".join(f"{name} {value:.3f}" for name, value in means.items())


def save(network, path):
    arrays = {"matching": network.matching.detach().numpy()}
    for name, layer in network.layers.items():
        arrays[f"{name}.weights"], arrays[f"{name}.biases"] = layer.folded()
    np.savez(path, **{name: values.astype(np.float16) for name, values in arrays.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--rate", type=float, default=0.004)
    parser.add_argument("--resume", type=Path, help="a checkpoint to start from")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng, network = np.random.default_rng(0), PartNetwork()
    if arguments.resume:
        network.load_state_dict(torch.load(arguments.resume))
    sets = [np.load(path, "r") for path in sorted(arguments.folder.glob("training-*.npy"))]
    held_out = np.load(arguments.folder / "held-out.npy")
    inner = [layer.weight for layer in network.layers.values() if layer.norm]
    rest = [one for one in network.parameters() if not any(one is other for other in inner)]
    optimisers = [
        torch.optim.Muon(inner, arguments.rate, 0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, arguments.rate, (0.9, 0.98), weight_decay=0, fused=True),
    ]
    sizes, rows = np.array([len(groups) for groups in sets]), []
    for step in range(1, arguments.steps + 1):
        rate = arguments.rate * min(step / 60, 1, 1.5 * (1.005 - step / arguments.steps))
        groups = sets[rng.choice(len(sets), p=sizes / sizes.sum())]
        batch = augmented(groups[rng.integers(len(groups), size=GROUPS_A_STEP)], rng)
        recent_views = np.where(rng.random(VIEWS - 1) < STALE_SHARE, STALE, PARTNER).tolist()
        terms, scores = losses(network, batch, recent_views)
        network.zero_grad()
        sum(terms.values()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3, foreach=True)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        rows.append({name: value.detach() for name, value in (terms | scores).items()})
        if step % 1000 == 0 or step == arguments.steps:
            with torch.no_grad():
                network.eval()
                checks = [losses(network, augmented(some, None)) for some in np.split(held_out, 25)]
                network.train()
            print(f"{step}, {time.process_time():.0f} s: {summary(rows)}")
            print(f"  held out: {summary([a | b for a, b in checks])}", flush=True)
            rows = []
            torch.save(network.state_dict(), arguments.folder / "checkpoint.pt")
            save(network, arguments.output)


if __name__ == "__main__":
    main()
