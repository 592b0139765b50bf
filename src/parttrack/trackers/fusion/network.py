"""A small network in which the object's parts vote for its box, each with a weight.

Every cell of a crop is matched with the cells of two remembered views: the one that the user gave
and a recent one. From where its matches lay in their boxes, and from its own look, it votes for the
four edges and says whether it is hidden. `training/` fits the weights.
"""

import math
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.compiled import kernel, subkernel
from parttrack.learning.convolution import LANES, convolve, exponentiate, named_layers
from parttrack.learning.weights import shipped_weights

Maps = NDArray[real]
"""(rows, columns, channels)."""
Corners = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of a crop."""

CELLS = 16
FIRST, RECENT = 0, 1
_RIM = 2  # cells that a memory leaves out on each side
_KEY_WIDTH, _VALUE_WIDTH = 20, 7
_NO_BIAS, _NO_FLOOR = np.zeros((CELLS - 2 * _RIM) ** 2, real), real(-np.inf)


class Encoding(NamedTuple):
    features: Maps
    embedding: Maps


class RememberedView(NamedTuple):
    """A view as the weights of two layers: one scores its cells, and one reads them."""

    keys: NDArray[real]
    values: NDArray[real]

    def recall(self, queries: Maps) -> Maps:
        scores = exponentiate(convolve(queries, self.keys, _NO_BIAS, 1, _NO_FLOOR))
        return convolve(scores, self.values, _NO_BIAS[:LANES], 1, _NO_FLOOR)


class Votes(NamedTuple):
    corners: Corners
    errors: Corners
    """The error to expect in each edge."""
    presence: float
    """The log odds that the object is in the crop."""
    quality: float
    """The IoU to expect of `corners`, as log odds."""
    cells: Maps
    """For each cell, the chances that it shows the object, that something hides it, and that it
    matches the object in the first view, nothing there, and the object in the recent view."""


class PartNetwork:
    def __init__(self, arrays: Mapping[str, NDArray[real]]) -> None:
        self._layers = named_layers(arrays)
        self._matching = [(math.exp(a), math.exp(b), c) for a, b, c in arrays["matching"].tolist()]

    def encode(self, pixels: NDArray[real]) -> Encoding:
        layers = self._layers
        maps = layers["stem"](_standardised(pixels), stride=2)
        maps = layers["cells"](maps, stride=2)
        maps += layers["texture"](maps)
        maps += layers["context"](maps)
        return Encoding(maps, _unit_keys(layers["embedding"](maps, relu=False)))

    def remember(self, slot: int, view: Encoding, box: Corners, bounds: Corners) -> RememberedView:
        """`slot` is `FIRST` or `RECENT`, and `bounds` are the frame's."""
        return RememberedView(*_memory(view.embedding, box, bounds, *self._matching[slot]))

    def vote(
        self,
        view: Encoding,
        likelihood: NDArray[real],
        prior: Corners,
        bounds: Corners,
        memories: tuple[RememberedView, RememberedView],
    ) -> Votes:
        """`prior` is the box around which the crop was taken."""
        layers, queries = self._layers, _queries(view.embedding, prior)
        first, recent = (memory.recall(queries) for memory in memories)
        merged = _merged(view.features, first, recent, likelihood, prior, bounds)
        maps = layers["merge"](merged)
        maps += layers["parts"](maps)
        cells = _chances(layers["masks"](maps, relu=False), first, recent)
        maps = layers["coarse"](maps, stride=2)
        maps += layers["near"](maps)
        maps += layers["far"](maps)
        tally = _tally(layers["votes"](maps, relu=False)).tolist()
        return Votes(tuple(tally[:4]), tuple(tally[4:8]), tally[8], tally[9], cells)


@cache
def part_network() -> PartNetwork:
    return PartNetwork(shipped_weights(__package__, "network"))


@kernel
def _standardised(pixels: NDArray[real]) -> Maps:
    """The three colours on a fixed scale, and the grey level on the crop's own."""
    planes = pixels.reshape(3, -1)
    count = planes.shape[1]
    total = squares = real(0)
    for i in range(count):
        grey = (planes[0, index(i)] + planes[1, index(i)] + planes[2, index(i)]) / real(3) - real(
            128
        )
        total += grey
        squares += grey * grey
    mean = total / real(count)
    gain = real(1) / (np.sqrt(max(squares / real(count) - mean * mean, real(0))) + real(4))
    out = np.empty(4 * count, real)
    for i in range(count):
        grey = real(0)
        for plane in range(3):
            value = planes[plane, index(i)] - real(128)
            out[index(4 * i + plane)] = value / real(64)
            grey += value / real(3)
        out[index(4 * i + 3)] = (grey - mean) * gain
    return out.reshape(pixels.shape[1], pixels.shape[2], 4)


@kernel
def _unit_keys(embedding: Maps) -> Maps:
    keys = np.empty((CELLS, CELLS, _KEY_WIDTH), real)
    for y in range(CELLS):
        for x in range(CELLS):
            energy = real(1e-6)
            for k in range(_KEY_WIDTH):
                energy += embedding[y, x, k] * embedding[y, x, k]
            gain = real(1) / np.sqrt(energy)
            for k in range(_KEY_WIDTH):
                keys[y, x, k] = embedding[y, x, k] * gain
    return keys


@subkernel
def _within(column: int, row: int, box: Corners) -> tuple[float, float, float]:
    """A cell's place in a box, from -1 to 1 at its edges, and the share of the cell inside."""
    left, top, right, bottom = box
    x, y = (column + 0.5) / CELLS, (row + 0.5) / CELLS
    u = (2 * x - left - right) / max(right - left, 1e-3)
    v = (2 * y - top - bottom) / max(bottom - top, 1e-3)
    across = min(max(min(x - left, right - x) * CELLS + 0.5, 0.0), 1.0)
    down = min(max(min(y - top, bottom - y) * CELLS + 0.5, 0.0), 1.0)
    return min(max(u, -3.0), 3.0), min(max(v, -3.0), 3.0), across * down


@kernel
def _queries(embedding: Maps, prior: Corners) -> Maps:
    queries = np.empty((CELLS, CELLS, _KEY_WIDTH + 4), real)
    for y in range(CELLS):
        for x in range(CELLS):
            for k in range(_KEY_WIDTH):
                queries[y, x, k] = embedding[y, x, k]
            u, v, _ = _within(x, y, prior)
            for k, value in enumerate((u, v, u * u + v * v, 1.0)):
                queries[y, x, _KEY_WIDTH + k] = value
    return queries


@kernel
def _memory(
    embedding: Maps, box: Corners, bounds: Corners, sharpness: float, locality: float, none: float
) -> tuple[NDArray[real], NDArray[real]]:
    """A query and a key score sharpness · (cosine − 1) − locality · (distance in the box)²."""
    side = CELLS - 2 * _RIM
    keys = np.zeros((1, 1, _KEY_WIDTH + 4, side * side), real)
    values = np.zeros((1, 1, side * side, LANES), real)
    # The first cell stands for "nothing like it". The channel after the values sums the scores.
    keys[0, 0, -1, 0], values[0, 0, 0, _VALUE_WIDTH - 1], values[0, 0, 0, _VALUE_WIDTH] = none, 1, 1
    for cell in range(1, side * side):
        y, x = _RIM + cell // side, _RIM + cell % side
        for k in range(_KEY_WIDTH):
            keys[0, 0, k, cell] = sharpness * embedding[y, x, k]
        u, v, inside = _within(x, y, box)
        for k, value in enumerate((2 * u, 2 * v, -1.0, -u * u - v * v - sharpness / locality)):
            keys[0, 0, _KEY_WIDTH + k, cell] = locality * value
        beyond = 1 - _within(x, y, bounds)[2]
        for k, value in enumerate((inside, u, v, inside * u, inside * v, beyond, 0.0, 1.0)):
            values[0, 0, cell, k] = value
    return keys, values


@kernel
def _merged(
    features: Maps,
    first: Maps,
    recent: Maps,
    likelihood: NDArray[real],
    prior: Corners,
    bounds: Corners,
) -> Maps:
    width = features.shape[2]
    merged = np.empty((CELLS, CELLS, width + 2 * _VALUE_WIDTH + 8), real)
    for y in range(CELLS):
        for x in range(CELLS):
            for k in range(width):
                merged[y, x, index(k)] = features[y, x, index(k)]
            for k in range(_VALUE_WIDTH):
                at = index(width + k)
                merged[y, x, at] = first[y, x, k] / first[y, x, _VALUE_WIDTH]
                merged[y, x, at + _VALUE_WIDTH] = recent[y, x, k] / recent[y, x, _VALUE_WIDTH]
            for k in range(4):
                merged[y, x, k - 8] = likelihood[2 * y + k // 2, 2 * x + k % 2]
            merged[y, x, -4], merged[y, x, -3], merged[y, x, -2] = _within(x, y, prior)
            merged[y, x, -1] = _within(x, y, bounds)[2]
    return merged


@kernel
def _tally(votes: Maps) -> NDArray[np.float64]:
    """Weighted means of the votes for the four edges, their errors, presence and quality."""
    side = len(votes)
    means = np.zeros(10)
    for ballot in range(5):
        most, total = votes[:, :, ballot].max(), 0.0
        slots = (ballot, ballot + 4) if ballot < 4 else (8, 9)
        for y in range(side):
            for x in range(side):
                weight = math.exp(votes[y, x, ballot] - most)
                total += weight
                place = (y if ballot % 2 else x) + 0.5 if ballot < 4 else 0.0
                means[slots[0]] += weight * (votes[y, x, 5 + slots[0]] + place)
                means[slots[1]] += weight * votes[y, x, 5 + slots[1]]
        means[slots[0]] /= total * (side if ballot < 4 else 1)
        means[slots[1]] /= total
        if ballot < 4:
            means[slots[1]] = math.exp(means[slots[1]] - 3.5)
    return means


@kernel
def _chances(masks: Maps, first: Maps, recent: Maps) -> Maps:
    cells = np.empty((CELLS, CELLS, 5), real)
    for y in range(CELLS):
        for x in range(CELLS):
            for k in range(2):
                cells[y, x, k] = real(1) / (real(1) + np.exp(-masks[y, x, k]))
            cells[y, x, 2] = first[y, x, 0] / first[y, x, _VALUE_WIDTH]
            cells[y, x, 3] = first[y, x, _VALUE_WIDTH - 1] / first[y, x, _VALUE_WIDTH]
            cells[y, x, 4] = recent[y, x, 0] / recent[y, x, _VALUE_WIDTH]
    return cells


@kernel
def pooled(cells: Maps, box: Corners, across: int) -> NDArray[np.float64]:
    """The channels' means over each piece of `box`, cut into a square grid: (pieces, channels)."""
    left, top, right, bottom = box
    w, h = CELLS * (right - left) / across, CELLS * (bottom - top) / across
    means = np.zeros((across * across, cells.shape[2]))
    for piece in range(len(means)):
        x0, y0, total = CELLS * left + piece % across * w, CELLS * top + piece // across * h, 1e-9
        for y in range(max(int(y0), 0), min(int(y0 + h) + 1, CELLS)):
            for x in range(max(int(x0), 0), min(int(x0 + w) + 1, CELLS)):
                share = max(min(x + 1, x0 + w) - max(x, x0), 0.0)
                share *= max(min(y + 1, y0 + h) - max(y, y0), 0.0)
                total += share
                for k in range(cells.shape[2]):
                    means[piece, k] += share * cells[y, x, k]
        for k in range(cells.shape[2]):
            means[piece, k] /= total
    return means
