"""Short clips of a drawn object on real video, for what the labelled sequences seldom show.

The objects are small or fast, vanish, leave the picture and return, meet twins, and are zoomed on.
"""

import cv2
import numpy as np

from benchmarks.clips import Clip
from training.puppets import Puppet, affine
from training.samples import POSE, from_corners

WIDTH, HEIGHT, FRAMES = 384, 256, 50


def path(rng, size):
    """Centres, x + iy, of an object that may wait, is pushed about, and bounces or leaves."""
    speed = min(size * rng.choice([0.03, 0.1, 0.3, 1, 2.5]), 35)
    place = complex(*rng.uniform(0.2, 0.8, 2) * (WIDTH, HEIGHT))
    velocity, wait = speed * np.exp(1j * rng.uniform(0, 7)), rng.choice([0, 0, 8])
    margin, places = rng.choice([size, size, -4 * size]), []
    for frame in range(FRAMES):
        places.append(place)
        if frame >= wait:
            velocity += 0.1 * speed * complex(*rng.normal(size=2))
            ahead = place + velocity
            if not margin < ahead.real < WIDTH - margin:
                velocity = -velocity.conjugate()
            if not margin < ahead.imag < HEIGHT - margin:
                velocity = velocity.conjugate()
            place += velocity
    return np.array(places)


def region_clip(rng, name, footage):
    """A piece of a still picture, of any shape, under a drifting camera."""
    video = footage[rng.integers(len(footage))][0]
    picture = cv2.resize(video[rng.integers(len(video))], (WIDTH, HEIGHT))
    w, h = np.exp(rng.uniform(np.log(6), np.log((WIDTH, HEIGHT))))
    box = np.array([rng.uniform(0, WIDTH - w), rng.uniform(0, HEIGHT - h), w, h])
    shifts = np.arange(FRAMES // 2)[:, None] * rng.normal(0, 0.8, 2)
    frames = [
        cv2.warpAffine(picture, affine(*shift)[:2], (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
        for shift in shifts
    ]
    return Clip(name, name, frames.__getitem__, box + np.pad(shifts, ((0, 0), (0, 2))), box)


def camouflaged_clip(rng, name, footage):
    """A piece of a picture slides over that same picture, and vanishes."""
    video = footage[rng.integers(len(footage))][0]
    picture = cv2.resize(video[rng.integers(len(video))], (WIDTH, HEIGHT))
    if rng.random() < 0.5:
        grain = rng.integers(3, 12)
        knots = rng.integers(
            0, 256, (HEIGHT // grain, WIDTH // grain, rng.choice([1, 3])), np.uint8
        )
        picture = cv2.resize(
            knots * np.ones(3, np.uint8), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
        )
    (w, h), (left, top), step = (
        rng.integers(20, 60, 2),
        rng.integers(0, 190, 2),
        rng.integers(-3, 4, 2),
    )
    piece, shown = picture[top : top + h, left : left + w][::-1], rng.integers(5, 20)
    frames, truth = [picture.copy() for _ in range(shown + 10)], np.full((shown + 10, 4), np.nan)
    for frame in range(shown):
        x, y = (170, 100) + frame * step
        frames[frame][y : y + h, x : x + w], truth[frame] = piece, (x, y, w, h)
    return Clip(name, name, frames.__getitem__, truth, truth[0])


def drawn_clip(rng, name, footage, material):
    video = footage[rng.integers(len(footage))][0]
    start, pace = rng.integers(len(video) - FRAMES), rng.integers(2)
    contrast = rng.choice([0.1, 0.4, 1, 1, 1])
    size = np.exp(rng.uniform(np.log(7), np.log(100)))
    puppet, places = Puppet(rng, *material), path(rng, size)
    others = [
        (
            puppet if rng.random() < 0.3 else Puppet(rng, *material),
            path(rng, size)[:: rng.choice([1, -1])],
        )
        for _ in range(rng.choice([0, 0, 1, 2]))
    ]
    poses = np.cumsum(rng.normal(0, rng.choice([0, 0.01, 0.03]), (FRAMES, POSE)), axis=0)
    absent, zooms = np.zeros(FRAMES, bool), np.ones(FRAMES)
    event, at = rng.choice(["none", "vanishes", "vanishes", "jumps", "zoom"]), rng.integers(5, 25)
    if event == "zoom":
        zooms[at:] = np.exp(rng.uniform(-0.7, 0.7))
    elif event != "none":
        absent[at : at + rng.choice([3, 10, 30] if event == "vanishes" else [0, 5, 15])] = True
        if event == "jumps":
            places[at:] = path(rng, size)[at:]
    lights = np.ones((FRAMES, 4))
    if rng.random() < 0.3:
        lights[rng.integers(5, 35) :] = np.exp(rng.normal(-0.1, 0.3) + rng.normal(0, 0.12, 4))
    frames, truth, labels = [], np.full((FRAMES, 4), np.nan), np.zeros((HEIGHT, WIDTH), np.uint8)
    for frame, place in enumerate(places):
        camera = affine(WIDTH / 2, HEIGHT / 2, 0, zooms[frame], zooms[frame]) @ affine(
            -WIDTH / 2, -HEIGHT / 2
        )
        ground = cv2.resize(video[start + pace * frame], (WIDTH, HEIGHT))
        if zooms[frame] != 1:
            ground = cv2.warpAffine(
                ground, camera[:2], (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT
            )
        canvas = cv2.addWeighted(ground, contrast, ground, 0, 128 * (1 - contrast))
        actors = [(other, route[frame]) for other, route in others] + [(puppet, place)] * (
            not absent[frame]
        )
        for actor, centre in actors:
            maps = actor.posed(
                poses[frame], camera @ affine(centre.real, centre.imag, 0, size, size)
            )
            floats = canvas.astype(np.float32)
            actor.paint(floats, labels, np.eye(3), maps, np.zeros(2), np.ones(3), 0)
            canvas = cv2.convertScaleAbs(cv2.max(floats, 0))
        if not absent[frame]:
            box = from_corners(puppet.corners(maps))
            if box.clipped(WIDTH, HEIGHT).area > 0.2 * box.area:
                truth[frame] = box
        frames.append(cv2.multiply(canvas, tuple(lights[frame])))
    return Clip(name, name, frames.__getitem__, truth, truth[0])
