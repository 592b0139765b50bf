"""Training samples for the part network, from drawn scenes and from the tuning sequences.

    python -m training.samples DATA FOLDER

A group is seven crops of one object: the view that the user gave, then three pairs. The crops of a
pair are close in time and share an error in their boxes, as a tracker's successive frames do, and
each serves as the other's recent view.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from benchmarks import clips
from parttrack import Box
from parttrack.trackers.fusion.crop import CROP_SIDE, Crop, colour_model, crop_region
from parttrack.vision.frame import Frame
from training import puppets
from training.puppets import OBJECT, OCCLUDER, TEXTURE_SIDE, Puppet, affine

PAIRS = 3
VIEWS = 1 + 2 * PAIRS
GROUP = np.dtype(
    [
        ("pixels", "u1", (VIEWS, CROP_SIDE, CROP_SIDE, 3)),
        ("likelihood", "u1", (VIEWS, 32, 32)),
        ("masks", "u1", (VIEWS, 16, 16, 2)),  # the object, and what hides it
        ("boxes", "f4", (VIEWS, 4, 4)),  # corners of the truth, prior, memory and frame
        ("present", "?", VIEWS),
        ("drawn", "?"),
    ]
)
HELD_OUT = slice(2, None, 5)
"""These tuning sequences are never trained on, so that they show what to expect elsewhere."""
EVERYWHERE = Box(-1e5, -1e5, 2e5, 2e5)
POSE = 4 + 3 * (1 + puppets.MOST_LIMBS)


def from_corners(corners):
    return Box(corners[0], corners[1], corners[2] - corners[0], corners[3] - corners[1])


def perturbed(box, error):
    """`error` is a shift in units of the object's size, and the logarithms of two factors."""
    size = np.sqrt(box.area)
    moved = box.shifted(error[0] * (box.w + size) / 2, error[1] * (box.h + size) / 2)
    return moved.scaled(*np.exp(error[2:]))


def box_error(rng, shift, size):
    both = rng.normal(0, size)
    return np.concatenate([rng.normal(0, shift, 2), both + rng.normal(0, 0.9 * size, 2)])


def view_of(region):
    """The map from the scene to the crop's pixels."""
    w, h = CROP_SIDE / region.w, CROP_SIDE / region.h
    return affine(-region.x * w, -region.y * h, 0, w, h)


class DrawnScene:
    def __init__(self, rng, shapes, textures):
        self._rng, self._material = rng, (shapes, textures)
        self._new_ground()
        camouflage = self._ground[60:100:4, 60:100:4].mean(axis=(0, 1)) + rng.normal(0, 18, 3)
        self._puppet = Puppet(rng, shapes, textures, camouflage if rng.random() < 0.25 else None)
        # Some boxes hold only a piece, as a face's does, and many are a little loose or tight.
        self._pieces = 1 if rng.random() < 0.2 else None
        self._margin = box_error(rng, 0.02, 0.05) * rng.choice([0, 1, 1])
        limbs = np.tile([0.6, 0.3, 0.3], 1 + puppets.MOST_LIMBS) * rng.choice([0, 0.5, 1, 1.3])
        whole = np.array([0.6, 0.25, 0.25, 0.15]) * rng.choice([0.05, 0.3, 0.7, 1, 1.5], 4)
        self._spread = np.concatenate(
            [whole, limbs, [rng.choice([0.02, 0.2, 0.5, 1])] * 2, [0.2, 0.04, 0.04, 0.04, 0.1, 0.1]]
        )
        self._state = self._moment = np.zeros(len(self._spread))
        self._shadow = rng.normal(0, 0.3, 2) if rng.random() < 0.2 else None
        self._others = []
        self._new_neighbours()
        self.resolution = min(np.exp(rng.uniform(np.log(0.25), np.log(2.5))), 1)

    def jump(self):
        """Go to a moment far from the first."""
        rng = self._rng
        self._state = self._spread * rng.normal(size=len(self._spread)) * rng.choice([0.3, 1, 1])
        if rng.random() < 0.5:
            self._new_ground()
        if rng.random() < 0.7:
            self._ground_map = affine(*rng.normal(0, 20, 2)) @ self._ground_map
            self._new_neighbours()
        self._pace = rng.choice([0.1, 0.2, 0.45])

    def step(self):
        """Go to a moment near the present one."""
        rng = self._rng
        self._moment = self._state + self._pace * self._spread * rng.normal(size=len(self._spread))
        self._ground_map = self._ground_map @ affine(*rng.normal(0, self._pace / 1.5, 2))
        for _, _, place, _ in self._others:
            place[:2, 2] += rng.normal(0, self._pace / 2, 2)

    def box(self):
        self._maps = self._puppet.posed(self._moment[:POSE], np.eye(3))
        box = from_corners(self._puppet.corners(self._maps, self._pieces))
        return perturbed(box, self._margin)

    def draw(self, region, vanished):
        view, moment = view_of(region), self._moment
        to_ground = self._ground_map @ np.linalg.inv(view)
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (CROP_SIDE, CROP_SIDE)
        canvas = cv2.warpAffine(self._ground, to_ground[:2], size, None, flags, cv2.BORDER_REFLECT)
        canvas, labels = canvas.astype(np.float32), np.zeros(size, np.uint8)
        slide, light = moment[POSE : POSE + 2], np.exp(moment[-6] + moment[-5:-2])
        for puppet, pose, place, tint in self._others:
            puppet.paint(canvas, labels, view, puppet.posed(pose, place), slide, light * tint, 0)
        if not vanished:
            if self._shadow is not None:
                cast, lit = view @ affine(*self._shadow, 0, 1, 0.6, 0.5), canvas.copy()
                self._puppet.paint(canvas, labels, cast, self._maps, slide, 0 * light, 0)
                canvas = (canvas + lit) / 2
            self._puppet.paint(canvas, labels, view, self._maps, slide, light, OBJECT)
        return canvas, labels

    def _new_ground(self):
        rng, textures = self._rng, self._material[1]
        # Odd textures show no labelled object in their middle.
        ground = textures[rng.integers(len(textures) // 2) * 2 + 1]
        contrast = rng.choice([0.15, 0.5, 1, 1, 1])
        self._ground = cv2.addWeighted(ground, contrast, ground, 0, (1 - contrast) * ground.mean())
        scale = rng.uniform(12, 34)
        self._ground_map = affine(TEXTURE_SIDE / 2, TEXTURE_SIDE / 2, 0, scale, scale)

    def _new_neighbours(self):
        rng, self._others = self._rng, []
        for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 3])):
            twin = rng.random() < 0.5
            puppet = self._puppet if twin else Puppet(rng, *self._material)
            place = rng.uniform(0.7, 1.7) * np.exp(1j * rng.uniform(0, 7))
            pose = self._spread[:POSE] * rng.normal(size=POSE)
            tint = np.exp(rng.normal(0, 0.12, 3))
            self._others.append((puppet, pose, affine(place.real, place.imag), tint))


class FilmedScene:
    def __init__(self, rng, frames, truth):
        self._rng, self._frames, self._truth = rng, frames, truth
        self._labelled = np.flatnonzero(~np.isnan(truth[:, 0]))
        self._first = self._near = self._at = rng.integers(len(self._labelled))
        self.resolution = rng.choice([1, 1, 0.6, 0.4])

    def jump(self):
        self._near = self._within(self._first, self._rng.choice([10, 50, 200]))
        self._pace = self._rng.choice([1, 2, 6])

    def step(self):
        self._at = self._within(self._near, self._pace)

    def box(self):
        return Box(*self._truth[self._labelled[self._at]])

    def draw(self, region, _):
        planes = Frame(self._frames[self._labelled[self._at]]).colour(
            region, (CROP_SIDE,) * 2, taps=4
        )
        return np.ascontiguousarray(planes.transpose(1, 2, 0)), np.zeros(planes.shape[1:], np.uint8)

    def _within(self, centre, reach):
        return self._rng.integers(
            max(centre - reach, 0), min(centre + reach + 1, len(self._labelled))
        )


def frame_edge(rng):
    """A function that cuts the frame short across, or just beside, a box."""
    side, depth = rng.integers(4), rng.uniform(-0.3, 0.75)

    def bounds(box):
        corners = np.array(EVERYWHERE.corners)
        corners[side] = box.corners[side] + depth * box[2 + side % 2] * (1 if side < 2 else -1)
        return from_corners(corners)

    return bounds


def edge_error(side, depth):
    """The error of a box whose one edge lies `depth` of its side too far in."""
    error = np.zeros(4)
    error[side % 2], error[2 + side % 2] = depth / (2 if side < 2 else -2), np.log(1 - depth)
    return error


def occluder(rng, shapes, textures):
    """A function that paints over part of a box, and the error of a box that has shrunk from it."""
    puppet, pose, shrunk = Puppet(rng, shapes, textures), np.zeros(POSE), np.zeros(4)
    offset = rng.uniform(0.2, 0.9) * np.exp(1j * rng.uniform(0, 7))
    w, h = (rng.uniform(0.15, 0.9), 4) if rng.random() < 0.5 else rng.uniform(0.5, 1.5, 2)
    if rng.random() < 0.6:  # it comes from one side
        side, depth = rng.integers(4), rng.uniform(0.1, 0.6)
        puppet.angle, puppet.body, puppet.order = 0, np.full(2, 0.55), [0]
        w, h = rng.uniform(depth, 1.6), rng.uniform(1.3, 5)
        offset = -(0.5 - depth + w / 2) * 1j**side * np.exp(1j * rng.normal(0, 0.12))
        shrunk = edge_error(side, depth * rng.choice([0, 0.5, 1, 1]))

    def paint(canvas, labels, region, box):
        x, y = np.array([offset.real, offset.imag]) + rng.normal(0, 0.03, 2)
        place = affine(*box.centre, 0, box.w, box.h) @ affine(x, y, np.angle(offset), w, h)
        maps = puppet.posed(pose, place)
        puppet.paint(canvas, labels, view_of(region), maps, np.zeros(2), np.ones(3), OCCLUDER)

    return paint, shrunk


def filmed(rng, canvas, resolution, colours):
    """As a camera gives it: blurred by motion, coarse, noisy, and in the group's colours."""
    if rng.random() < 0.12:
        streak, (dx, dy) = np.zeros((11, 11), np.float32), rng.integers(-5, 6, 2).tolist()
        cv2.line(streak, (5 - dx, 5 - dy), (5 + dx, 5 + dy), 1)
        canvas = cv2.filter2D(canvas, -1, streak / streak.sum())
    side = round(CROP_SIDE * min(resolution * np.exp(rng.normal(0, 0.15)), 1))
    coarse = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)
    coarse += rng.standard_normal((side, side, 1), np.float32) * rng.choice([0, 1, 3])
    return cv2.transform(cv2.resize(coarse, (CROP_SIDE, CROP_SIDE)), colours).clip(0, 255)


def random_colours(rng):
    """A 3×4 map that may make a video grey, dull, dark or negative."""
    saturation = rng.choice([0, 0.6, 1, 1, 1, 1, 1.3, 1.6])
    mixing = saturation * np.eye(3)[rng.permutation(3)] + (1 - saturation) / 3
    gain = rng.choice([1, 1, 1, 1, 1, 1, 0.7, 0.4]) * rng.choice([1, 1, 1, 1, -1])
    return np.column_stack(
        [gain * mixing, [rng.uniform(0, 255 - 255 * abs(gain)) - 255 * min(gain, 0)] * 3]
    )


def fill(group, scene, rng, material):
    colours, crops, remembered = random_colours(rng), [], []
    group["drawn"] = drawn = isinstance(scene, DrawnScene)
    for view in range(VIEWS):
        if view == 0:
            edge = frame_edge(rng) if rng.random() < 0.06 else None
            shared = own = np.zeros(4)
            cover, astray, whole, exposure = None, False, False, 1.0
        elif view % 2:
            scene.jump()
            edge, whole = frame_edge(rng) if rng.random() < 0.08 else None, rng.random() < 0.5
            shared = box_error(rng, 0.5, 0.7) * rng.choice([0.03, 0.06, 0.1, 0.16, 0.25, 0.45])
            cover, shrunk = occluder(rng, *material) if rng.random() < 0.3 else (None, np.zeros(4))
            stays = shrunk.any() or rng.random() < 0.3
            if shrunk.any():
                shared = shared / 3 + shrunk
            elif rng.random() < 0.25:
                shared = shared / 3 + edge_error(rng.integers(4), rng.uniform(-0.6, 0.45))
            exposure = np.exp(rng.normal(0, rng.choice([0.03, 0.03, 0.15, 0.15, 0.6])))
            if astray := rng.random() < 0.06:
                shared[:2] = rng.uniform(0.9, 2.5) * rng.permutation(
                    [rng.choice([-1, 1]), rng.uniform(-1, 1)]
                )
        elif not stays:
            cover = None
        if view:
            scene.step()
            own = box_error(rng, 1, 0.6) * rng.choice([0.02, 0.05, 0.1, 0.22])
            if not astray and view % 2 and rng.random() < 0.14:
                own[:2] = rng.normal(0, 1.3, 2)
        box = scene.box()
        bounds = edge(box) if edge else EVERYWHERE
        truth = box.intersection(bounds)
        believed = perturbed(box if whole else truth, shared)
        prior = perturbed(believed, own)
        region = crop_region(prior)
        vanished = drawn and view % 2 == 1 and rng.random() < 0.06
        canvas, labels = scene.draw(region, vanished)
        body = labels == OBJECT
        if cover:
            cover(canvas, labels, region, box)
        canvas *= np.float32(exposure if rng.random() < 0.85 else 1)
        canvas = filmed(rng, canvas, scene.resolution, colours)
        crop = Crop(canvas.transpose(2, 0, 1), region, bounds)
        if edge:
            left, top, right, bottom = np.clip(np.multiply(crop.corners(bounds), CROP_SIDE), 0, 63)
            places = np.arange(CROP_SIDE)
            canvas = canvas[places.clip(int(top), int(bottom))][
                :, places.clip(int(left), int(right))
            ]
            crop = Crop(canvas.transpose(2, 0, 1), region, bounds)
        masks = np.dstack([labels == OBJECT, labels == OCCLUDER]) * np.uint8(255)
        group["pixels"][view] = canvas + 0.5
        group["masks"][view] = cv2.resize(masks, (16, 16), interpolation=cv2.INTER_AREA)
        # Where the tracker was astray, it remembers what it saw.
        memory = prior if abs(own[:2]).max() > 0.6 else believed
        memory = perturbed(memory, box_error(rng, 0.015, 0.015) * (view > 0))
        boxes = [crop.corners(one) for one in (truth, prior, memory, bounds)]
        group["boxes"][view] = np.clip(boxes, -4, 5)
        seen = (labels == OBJECT).sum() > 0.15 * body.sum() if drawn else True
        group["present"][view] = seen and truth.intersection(region).area > 0.4 * truth.area
        crops.append(crop)
        remembered.append(memory)
    for view in range(1, VIEWS):
        other = view + 1 if view % 2 else view - 1
        histograms = colour_model(crops[0], remembered[0], crops[other], remembered[other])
        group["likelihood"][view] = 255 * histograms.likelihood(crops[view].bins)


def cut_textures(rng, footage, count):
    """Even ones have a labelled object in their middle; odd ones are from anywhere."""
    textures = []
    while len(textures) < count:
        frames, truth = footage[rng.integers(len(footage))]
        at = rng.integers(len(frames))
        frame = Frame(frames[at])
        side = min(rng.uniform(80, 480), frame.height)
        corner = rng.uniform(0, 1, 2) * (frame.width - side, frame.height - side)
        region = Box(*corner, side, side)
        if len(textures) % 2 == 0 and not np.isnan(truth[at, 0]):
            region = Box(*truth[at]).scaled(3)
        planes = frame.colour(region, (TEXTURE_SIDE, TEXTURE_SIDE))[rng.permutation(3)]
        textures.append(
            np.rot90(planes.transpose(1, 2, 0), rng.integers(4)).astype("u1", order="C")
        )
    return textures


def split_footage(data):
    """The tuning footage that is trained on, and that which is held out."""
    footage = clips.footage(clips.tuning_sequences(data))
    held_out = footage[HELD_OUT]
    del footage[HELD_OUT]
    return footage, held_out


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--groups", type=int, default=30_000)
    parser.add_argument("--filmed", type=float, default=0.35, help="the share of real groups")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    rng = np.random.default_rng(arguments.seed)
    footage, held_out = split_footage(arguments.data)
    material = [puppets.random_shape(rng) for _ in range(400)], cut_textures(rng, footage, 2000)
    arguments.folder.mkdir(exist_ok=True)
    for name, count, real, share in (
        ("held-out", 400, held_out, 1),
        (f"training-{arguments.seed}", arguments.groups, footage, arguments.filmed),
    ):
        groups = np.lib.format.open_memmap(arguments.folder / f"{name}.npy", "w+", GROUP, (count,))
        for group in groups:
            if rng.random() < share:
                scene = FilmedScene(rng, *real[rng.integers(len(real))])
            else:
                scene = DrawnScene(rng, *material)
            fill(group, scene, rng, material)


if __name__ == "__main__":
    main()
