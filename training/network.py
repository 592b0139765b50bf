"""The part network in PyTorch. `parttrack.trackers.fusion.network` runs the same one in Numba."""

import torch
from torch import nn
from torch.nn import functional

CELLS, RIM, KEY_WIDTH = 16, 2, 20


class Layer(nn.Module):
    """A convolution with batch normalisation, which `folded` merges into it."""

    def __init__(self, inputs, outputs, kernel=3, stride=1, *, normalised=True):
        super().__init__()
        self.shape, self.stride = (outputs, kernel, kernel, inputs), stride
        fan_in = inputs * kernel**2
        spread = (1 if normalised else 0.3) / fan_in**0.5
        self.weight = nn.Parameter(spread * torch.randn(outputs, fan_in))  # flat, for Muon
        self.norm = nn.BatchNorm2d(outputs, momentum=0.03) if normalised else None
        self.bias = None if normalised else nn.Parameter(torch.zeros(outputs))

    def forward(self, maps):
        weight = self.weight.view(self.shape).permute(0, 3, 1, 2)
        maps = functional.conv2d(maps, weight, self.bias, self.stride, (self.shape[1] - 1) // 2)
        return self.norm(maps).relu_() if self.norm else maps

    def folded(self):
        """Weights as (row, column, input, output), and biases."""
        weight, bias = self.weight, self.bias
        if norm := self.norm:
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            weight, bias = weight * gain[:, None], norm.bias - norm.running_mean * gain
        return weight.view(self.shape).permute(1, 2, 3, 0).detach().numpy(), bias.detach().numpy()


def centres(cells):
    """Each cell's x and y, as shares of the crop: (cells², 2)."""
    line = (torch.arange(cells) + 0.5) / cells
    return torch.cartesian_prod(line, line).flip(1)


def within(corners, cells=CELLS):
    """Each cell's place in a box, from -1 to 1 at its edges, and the share of the cell inside."""
    low, high, places = corners[:, None, :2], corners[:, None, 2:], centres(cells)
    depth = torch.minimum(places - low, high - places) * cells + 0.5
    place = (2 * places - low - high) / (high - low).clamp(min=1e-3)
    return place.clamp(-3, 3), depth.clamp(0, 1).prod(2, keepdim=True)


def as_rows(maps):
    return maps.permute(0, 2, 3, 1).flatten(1, 2)


def as_maps(rows):
    return rows.unflatten(1, (CELLS, CELLS)).permute(0, 3, 1, 2)


class PartNetwork(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleDict(
            {
                "stem": Layer(4, 16, 4, 2),
                "cells": Layer(16, 32, 3, 2),
                "texture": Layer(32, 32),
                "context": Layer(32, 32),
                "embedding": Layer(32, 32, 1, normalised=False),
                "merge": Layer(54, 32, 1),
                "parts": Layer(32, 32),
                "masks": Layer(32, 16, 1, normalised=False),
                "coarse": Layer(32, 48, 3, 2),
                "near": Layer(48, 48),
                "far": Layer(48, 48),
                "votes": Layer(48, 16, 1, normalised=False),
            }
        )
        # For the first view and the recent one: the logarithms of the match's sharpness and of its
        # preference for the same place in the box, and the score of matching nothing.
        self.matching = nn.Parameter(torch.tensor([[2.5, -0.7, -3.0], [2.5, 0.3, -3.0]]))

    def encode(self, pixels):
        """Features and unit keys for each cell of crops (count, 64, 64, 3)."""
        grey = pixels.mean(3, keepdim=True)
        grey = grey - grey.mean((1, 2), keepdim=True)
        spread = grey.square().mean((1, 2), keepdim=True).sqrt()
        planes = functional.pad((pixels - 128) / 64, (0, 1))
        planes[..., 3:] = grey / (spread + 4)
        layers = self.layers
        maps = layers["cells"](layers["stem"](planes.permute(0, 3, 1, 2)))
        maps = maps + layers["texture"](maps)
        maps = maps + layers["context"](maps)
        keys = as_rows(layers["embedding"](maps))[..., :KEY_WIDTH].float()
        return as_rows(maps), keys * (keys.square().sum(2, keepdim=True) + 1e-6).rsqrt()

    def recall(self, slot, keys, place, memory):
        """For each cell, where the cells like it lay in a remembered view's box."""
        known, box, bounds = memory
        sharpness, locality = self.matching[slot, :2].exp()
        at, inside = within(box)
        ones = torch.ones_like(inside)
        values = torch.cat([inside, at, inside * at, 1 - within(bounds)[1], 0 * ones], 2)
        known = torch.cat([known, at, at.square().sum(2, keepdim=True), ones], 2)
        known, values = (
            rows.unflatten(1, (CELLS, CELLS))[:, RIM:-RIM, RIM:-RIM].flatten(1, 2).clone()
            for rows in (known, values)
        )
        # One corner cell stands for "nothing like it".
        known[:, 0], values[:, 0] = 0, 0
        known[:, 0, -2], values[:, 0, -1] = -self.matching[slot, 2] / locality, 1
        distance = place.square().sum(2, keepdim=True)
        queries = [sharpness * keys, 2 * locality * place, -locality * ones]
        queries = torch.cat([*queries, -sharpness - locality * distance], 2)
        return (queries @ known.mT).softmax(2) @ values

    def decode(self, features, keys, likelihood, prior, bounds, first, recent):
        place, inside = within(prior)
        recalled = [self.recall(slot, keys, place, one) for slot, one in enumerate((first, recent))]
        colours = as_rows(functional.pixel_unshuffle(likelihood[:, None], 2))
        known = torch.cat([*recalled, colours, place, inside, within(bounds)[1]], 2)
        layers = self.layers
        maps = layers["merge"](as_maps(torch.cat([features, known.to(features.dtype)], 2)))
        maps = maps + layers["parts"](maps)
        masks = as_rows(layers["masks"](maps))[..., :2].float()
        maps = layers["coarse"](maps)
        maps = maps + layers["near"](maps)
        maps = maps + layers["far"](maps)
        with torch.autocast("cpu", enabled=False):
            votes = as_rows(layers["votes"](maps.float()))
        weights = votes[..., :5].softmax(1)
        edges = centres(CELLS // 2).repeat(1, 2) + votes[..., 5:9] / 8
        return {
            "corners": (weights[..., :4] * edges).sum(1),
            "log_errors": (weights[..., :4] * votes[..., 9:13]).sum(1) - 3.5,
            "quality": (weights[..., 4:] * votes[..., 13:15]).sum(1),  # presence and IoU, as logits
            "masks": masks,
            "recalled": recalled,
        }
