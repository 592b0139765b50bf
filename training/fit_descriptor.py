"""Train the descriptor network on the crops that `training.descriptor_samples` wrote.

python -m training.fit_descriptor FOLDER --steps 8000 --rate 0.005
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from training.network import Layer
from training.optimising import mixed_precision, parsed_arguments, stored_samples, train

WEIGHTS = Path(__file__).parents[1] / "src/parttrack/trackers/fusion/descriptor.npz"
WIDTH, CROPS_A_STEP = 64, 128


class DescriptorNetwork(nn.Module):
    """`parttrack.trackers.fusion.descriptor` runs the same one in Numba."""

    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleDict(
            {
                "stem": Layer(3, 16, 4, 2),
                "fine": Layer(16, 32, 3, 2),
                "texture": Layer(32, 32),
                "coarse": Layer(32, 64, 3, 2),
                "near": Layer(64, 64),
                "middle": Layer(64, 64),
                "far": Layer(64, 64),
                "mixing": Layer(64, 128, 1),
                "output": Layer(128, WIDTH, 1, normalised=False),
            }
        )

    def forward(self, pixels):
        layers = self.layers
        maps = layers["fine"](layers["stem"](((pixels - 128) / 64).permute(0, 3, 1, 2)))
        maps = layers["coarse"](maps + layers["texture"](maps))
        for name in ("near", "middle", "far"):
            maps = maps + layers[name](maps)
        return layers["output"](layers["mixing"](maps)).permute(0, 2, 3, 1).float()


def principal_components(features):
    """A function from the teacher's features to their `WIDTH` main ones, half whitened."""
    rows = torch.tensor(features).float().flatten(0, 2)
    mean, (variances, directions) = rows.mean(0), torch.linalg.eigh(rows.T.cov())
    projection = (directions / variances**0.25)[:, -WIDTH:]
    projection /= ((rows - mean) @ projection).std()
    return lambda features: (torch.from_numpy(features.copy()).float() - mean) @ projection


def augmented(pixels, targets, rng):
    """Mirrored, relit and noisy, none of which should change a descriptor."""
    if rng.random() < 0.5:
        pixels, targets = pixels.flip(2), targets.flip(2)
    shape = len(pixels), 1, 1
    gain = np.exp(rng.normal(0, 0.15, (*shape, 1)) + rng.normal(0, 0.03, (*shape, 3)))
    noise = torch.randn(*pixels.shape[1:3], 1) * torch.tensor(rng.choice([0, 1, 3], (*shape, 1)))
    return (pixels * torch.tensor(gain).float() + noise).clamp(0, 255), targets


def main():
    arguments = parsed_arguments(__doc__, WEIGHTS)
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), DescriptorNetwork()
    sets, held_out = stored_samples(arguments.folder)
    project = principal_components(sets[0]["features"][:2000])

    def losses(samples, *, augment):
        pixels = torch.from_numpy(samples["pixels"].copy()).float()
        targets = project(samples["features"])
        if augment:
            pixels, targets = augmented(pixels, targets, rng)
        with mixed_precision():
            features = network(pixels)[:, 1:, 1:]
        return {"error": (features - targets).square().mean()}, {"variance": targets.var()}

    def batch_losses():
        samples = sets[rng.integers(len(sets))]
        return losses(samples[rng.integers(len(samples), size=CROPS_A_STEP)], augment=True)

    def held_out_losses():
        return [losses(some, augment=False) for some in np.array_split(held_out, 20)]

    train(network, arguments, batch_losses, held_out_losses)


if __name__ == "__main__":
    main()
