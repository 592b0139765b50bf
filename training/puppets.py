"""Drawn objects for training: jointed shapes with real textures, whose outline is known."""

import numpy as np
from numba import njit
from PIL import Image, ImageDraw

SHAPE_SIDE, TEXTURE_SIDE = 48, 160
MOST_LIMBS = 7
GROUND, OBJECT, OCCLUDER = range(3)


def affine(x=0.0, y=0.0, angle=0.0, w=1.0, h=1.0, shear=0.0):
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array(
        [[cos * w, (cos * shear - sin) * h, x], [sin * w, (sin * shear + cos) * h, y], [0, 0, 1]]
    )


def random_shape(rng):
    """An opacity map of a rounded, boxy or jagged outline in [-1, 1]², and points on it."""
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    power = rng.choice([2, 2, 3, 8])
    radii = (abs(np.cos(angles)) ** power + abs(np.sin(angles)) ** power) ** (-1 / power)
    roughness = rng.choice([0, 0.1, 0.2, 0.35])
    for order in range(2, 8):
        radii *= 1 + roughness * rng.normal() / order * np.cos(order * angles + rng.uniform(0, 7))
    points = radii * np.array([np.cos(angles), np.sin(angles)])
    points *= 0.92 / abs(points).max()
    picture = Image.new("L", (4 * SHAPE_SIDE,) * 2)
    ImageDraw.Draw(picture).polygon(((points.T + 1) * 2 * SHAPE_SIDE).ravel().tolist(), 255)
    return np.asarray(picture.reduce(4), np.float32) / 255, np.vstack([points, np.ones(32)])


class Surface:
    """A real texture, recoloured: from nearly plain to as it was filmed."""

    def __init__(self, rng, textures, colour=None):
        self.texture = textures[rng.integers(len(textures))]
        self.contrast = rng.choice([0.1, 0.3, 0.6, 1.0, 1.0])
        self.own_colour = self.texture[64:96:4, 64:96:4].mean(axis=(0, 1))
        muted = rng.uniform(10, 245) + rng.normal(0, rng.choice([5, 20, 60]), 3)
        self.colour = colour if colour is not None else (self.own_colour, muted)[rng.integers(2)]

    def tone(self, light):
        """The gain and offset of each channel."""
        return np.array(
            [light * self.contrast, light * (self.colour - self.contrast * self.own_colour)]
        )


class Puppet:
    """A body about one unit across, with limbs that swing and stretch."""

    def __init__(self, rng, shapes, textures, colour=None):
        count = 1 + rng.choice([0, 0, 1, 2, 3, 4, 5, MOST_LIMBS])
        self.shapes = [shapes[n] for n in rng.integers(len(shapes), size=count)]
        palette = [Surface(rng, textures, colour)]
        palette += [Surface(rng, textures) for _ in range(rng.integers(3))]
        self.surfaces = [palette[0]] + [palette[n] for n in rng.integers(len(palette), size=count)]
        stretch = np.exp(rng.normal(0, 0.35))
        self.body = np.array([stretch, 1 / stretch]) / 2
        self.joints = rng.uniform(0, 2 * np.pi, count)
        self.sizes = np.exp(rng.normal(np.log([0.3, 0.14]), (0.35, 0.55), (count, 2)))
        self.texture_scale = rng.uniform(10, 30)
        self.angle = rng.choice([0, rng.uniform(0, 7)])
        self.order = rng.permutation(count) if rng.random() < 0.5 else np.arange(count)[::-1]

    def posed(self, pose, place):
        """Each piece's map to the scene. `pose` is 4 numbers for the whole and 3 for each piece."""
        turn, w, h, shear = pose[:4]
        whole = place @ affine(0, 0, self.angle + turn, np.exp(w), np.exp(h), shear)
        maps = [whole @ affine(0, 0, 0, *self.body)]
        for limb in range(1, len(self.shapes)):
            swing, stretch, slide = pose[4 + 3 * limb : 7 + 3 * limb]
            joint, (length, width) = self.joints[limb] + slide, self.sizes[limb]
            length, angle = length * np.exp(min(stretch, 0.5)), self.joints[limb] + swing
            x = 0.7 * (self.body[0] * np.cos(joint) + length * np.cos(angle))
            y = 0.7 * (self.body[1] * np.sin(joint) + length * np.sin(angle))
            maps.append(whole @ affine(x, y, angle, length, width))
        return maps

    def corners(self, maps, pieces=None):
        """Left, top, right and bottom of the first `pieces`, or of all."""
        pairs = zip(maps[:pieces], self.shapes, strict=False)
        points = np.hstack([matrix[:2] @ outline for matrix, (_, outline) in pairs])
        return np.concatenate([points.min(axis=1), points.max(axis=1)])

    def paint(self, canvas, labels, view, maps, slide, light, label):
        """`slide` moves the textures under the outlines, as when an object turns in depth."""
        x, y = TEXTURE_SIDE / 2 + self.texture_scale * slide
        to_texture = affine(x, y, 0, self.texture_scale, self.texture_scale)
        for piece in self.order:
            surface, matrix = self.surfaces[piece], view @ maps[piece]
            opacity, tone = self.shapes[piece][0], surface.tone(light)
            _paint(canvas, labels, matrix, opacity, surface.texture, to_texture, tone, label)


@njit(cache=True, fastmath=True)
def _paint(canvas, labels, matrix, opacity, texture, to_texture, tone, label):
    (a, b, x0), (c, d, y0) = matrix[0], matrix[1]
    scale = 1 / (a * d - b * c)
    reach_x, reach_y = abs(a) + abs(b), abs(c) + abs(d)
    for row in range(max(int(y0 - reach_y), 0), min(int(y0 + reach_y) + 1, len(canvas))):
        for column in range(max(int(x0 - reach_x), 0), min(int(x0 + reach_x) + 1, canvas.shape[1])):
            cover = 0.0
            for dx, dy in ((0.12, 0.37), (0.62, 0.12), (0.87, 0.62), (0.37, 0.87)):
                x, y = column + dx - x0, row + dy - y0
                u, v = (d * x - b * y) * scale, (a * y - c * x) * scale
                if max(abs(u), abs(v)) < 0.999:
                    cover += opacity[int((v + 1) * SHAPE_SIDE / 2), int((u + 1) * SHAPE_SIDE / 2)]
            if cover == 0:
                continue
            s = min(max(to_texture[0, 0] * u + to_texture[0, 2], 0), TEXTURE_SIDE - 1.01)
            t = min(max(to_texture[1, 1] * v + to_texture[1, 2], 0), TEXTURE_SIDE - 1.01)
            i, j, down, across = int(t), int(s), t % 1, s % 1
            for k in range(3):
                upper = texture[i, j, k] * (1 - across) + texture[i, j + 1, k] * across
                lower = texture[i + 1, j, k] * (1 - across) + texture[i + 1, j + 1, k] * across
                value = (upper + down * (lower - upper)) * tone[0, k] + tone[1, k]
                canvas[row, column, k] += cover / 4 * (value - canvas[row, column, k])
            if cover > 2:
                labels[row, column] = label
