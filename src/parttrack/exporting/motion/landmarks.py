"""From the picture to real coordinates on each frame, by fixed points whose places are known."""

from dataclasses import dataclass

import numpy as np

from parttrack.arrays import Doubles, Mask

POINTS_OF_A_HOMOGRAPHY = 4
_THINNEST = 0.01  # points whose breadth is a smaller share of their length lie on a line
_LEAST_CONDITION = 0.015  # under it, all the points but one lie within about 5% of a line
_SAME_PLACE = 2.0  # in pixels
_SAME_ROLL = 1e-6
_ON_A_LINE = "Four of them must form a quadrilateral, with no three on or near one line."


@dataclass(frozen=True)
class LandmarkFit:
    matrices: Doubles
    """A homography for each frame, which is NaN where the landmarks fix none."""
    residuals: Doubles | None
    """On each frame, how far the landmarks miss their places (RMS); None if none is spare."""
    pixel: float
    """About how long one pixel is."""
    mirrored: bool
    """Whether y points up where x points right, unlike the picture's axes."""


def transformed(matrices: Doubles, points: Doubles) -> Doubles:
    """Each point under its homography. One beyond the plane's horizon is NaN."""
    mapped = (matrices @ _homogeneous(points)[..., None])[..., 0]
    return np.asarray(mapped[..., :2] / np.where(mapped[..., 2:] > 0, mapped[..., 2:], np.nan))


def _check_places(places: Doubles) -> None:
    """Raise `ValueError` unless landmarks at these real coordinates can fix a calibration."""
    if len(places) < 2:
        raise ValueError(
            "One landmark fixes no scale. Give --landmark two or, better, four times; "
            "or use --relative-to with --scale."
        )
    if len(np.unique(places, axis=0)) < len(places):
        raise ValueError("Two landmarks have the same coordinates. Give each its own place.")
    seen = np.ones((1, len(places)), bool)
    if len(places) >= POINTS_OF_A_HOMOGRAPHY and not _is_general(places[None], seen)[0]:
        raise ValueError(f"These landmarks cannot fix the perspective. {_ON_A_LINE}")


def calibrate(centres: Doubles, places: Doubles) -> LandmarkFit:
    """Fit `centres`, which is (frames, landmarks, 2) and NaN where one has no box, to `places`."""
    _check_places(places)
    seen = ~np.isnan(centres[..., 0])
    perspective = len(places) >= POINTS_OF_A_HOMOGRAPHY
    needed = POINTS_OF_A_HOMOGRAPHY if perspective else 2
    enough = seen.sum(axis=1) >= needed
    if not enough.any():
        raise ValueError(f"On no frame do {needed} of the landmarks have a box. Track them again.")
    matrices = np.full((len(centres), 3, 3), np.nan)
    fit = _homographies if perspective else _similarities
    matrices[enough] = fit(np.nan_to_num(centres[enough]), places, seen[enough])

    fixed = ~np.isnan(matrices[:, 0, 0])
    spare = fixed & (seen.sum(axis=1) > needed)
    residuals = np.full(len(centres), np.nan)
    residuals[spare] = _residuals(matrices[spare], centres[spare], places, seen[spare])
    first = int(np.argmax(fixed))
    pixel = (
        np.ptp(places[seen[first]], axis=0).max()
        / np.ptp(centres[first, seen[first]], axis=0).max()
    )
    mirrored = bool(np.linalg.det(matrices[first]) < 0)
    return LandmarkFit(matrices, residuals if spare.any() else None, float(pixel), mirrored)


def _homographies(centres: Doubles, places: Doubles, seen: Mask) -> Doubles:
    """By the direct linear transform, on normalised points."""
    places = np.broadcast_to(places, centres.shape)
    general = _is_general(centres, seen) & _is_general(places, seen)
    if not general.any():
        raise ValueError(f"In the picture, the landmarks cannot fix the perspective. {_ON_A_LINE}")
    (from_picture, sources), (from_plane, targets) = (
        _whitened(points[general], seen[general])[:2] for points in (centres, places)
    )
    solutions = np.linalg.eigh(_normal_matrices(sources, targets, seen[general])).eigenvectors
    matrices = np.full((len(centres), 3, 3), np.nan)
    matrices[general] = (
        np.linalg.inv(from_plane) @ solutions[..., 0].reshape(-1, 3, 3) @ from_picture
    )
    # No camera sees a plane's horizon pass between its landmarks.
    sides = np.sign((_homogeneous(centres) @ matrices[:, 2, :, None])[..., 0])
    side = (sides * seen).sum(axis=1) / seen.sum(axis=1)
    if not (np.abs(side) == 1).any():
        raise ValueError(
            "No view of a flat surface puts the landmarks where they are in the picture. "
            "Check that each --landmark has the right id and coordinates."
        )
    return np.asarray(matrices * np.where(np.abs(side) == 1, side, np.nan)[:, None, None])


def _normal_matrices(sources: Doubles, targets: Doubles, seen: Mask) -> Doubles:
    """The homography that takes `sources` nearest to `targets` is this one's least eigenvector."""
    points = _homogeneous(sources) * seen[..., None]
    zeros = np.zeros_like(points)
    for_x = np.concatenate([points, zeros, -targets[..., :1] * points], axis=2)
    for_y = np.concatenate([zeros, points, -targets[..., 1:] * points], axis=2)
    return np.asarray(for_x.mT @ for_x + for_y.mT @ for_y)


def _is_general(points: Doubles, seen: Mask) -> Mask:
    """Whether only the identity leaves the points of each frame where they are."""
    _, whitened, breadth = _whitened(points, seen)
    values = np.linalg.eigvalsh(_normal_matrices(whitened, whitened, seen))
    return np.asarray((breadth > _THINNEST) & (values[:, 1] > _LEAST_CONDITION**2 * values[:, -1]))


def _whitened(points: Doubles, seen: Mask) -> tuple[Doubles, Doubles, Doubles]:
    """Maps that give each frame's points no mean and unit spread; the result; their breadth."""
    means = _mean(points, seen[..., None])
    offsets = (points - means) * seen[..., None]
    variances, axes = np.linalg.eigh(offsets.mT @ offsets / seen.sum(axis=1)[:, None, None])
    spreads = np.sqrt(np.maximum(variances, 1e-12 * variances[:, 1:] + 1e-200))
    linear = axes.mT / spreads[..., None]
    matrices = np.tile(np.eye(3), (len(points), 1, 1))
    matrices[:, :2] = np.concatenate([linear, -linear @ means.mT], axis=2)
    breadth = spreads[:, 0] / spreads[:, 1] * (variances[:, 1] > 0)
    return matrices, offsets @ linear.mT, breadth


def _similarities(centres: Doubles, places: Doubles, seen: Mask) -> Doubles:
    """Scale, roll and shift, with the axes' handedness that suits the landmarks."""
    plain, mirrored = (_fit_similarities(centres, places, seen, flip) for flip in (1, -1))
    fixed = ~np.isnan(plain[:, 0, 0])
    if not fixed.any():
        raise ValueError("The landmarks are at one place in the picture. Track points far apart.")
    whole = fixed & seen.all(axis=1)
    if whole.any() and _whitened(places[None], seen[whole][:1])[2][0] > _THINNEST:
        costs = [
            _residuals(each[whole], centres[whole], places, seen[whole])
            for each in (plain, mirrored)
        ]
        return mirrored if np.median(costs[1]) < np.median(costs[0]) else plain
    # Points on a line suit both, so x is taken to point as nearly to the right as it can.
    rolls = [np.abs(np.arctan2(each[fixed, 0, 1], each[fixed, 0, 0])) for each in (plain, mirrored)]
    return mirrored if np.median(rolls[1]) < np.median(rolls[0]) - _SAME_ROLL else plain


def _fit_similarities(centres: Doubles, places: Doubles, seen: Mask, flip: int) -> Doubles:
    """As complex numbers, a place is a factor times the centre, plus a shift."""
    sources, targets = centres @ np.array([1, flip * 1j]), places @ np.array([1, 1j])
    offsets = sources - _mean(sources, seen)
    variance = _mean(np.abs(offsets) ** 2, seen)
    inverse = 1 / np.where(variance > (_SAME_PLACE / 2) ** 2, variance, np.nan)
    factor = _mean(offsets.conj() * targets, seen) * inverse
    shift = _mean(targets - factor * sources, seen)
    row = np.hstack([factor, flip * 1j * factor, shift])
    return np.stack([row.real, row.imag, np.broadcast_to([0, 0, 1], row.shape)], axis=1)


def _residuals(matrices: Doubles, centres: Doubles, places: Doubles, seen: Mask) -> Doubles:
    misses = np.square(transformed(matrices[:, None], centres) - places).sum(axis=2)
    return np.sqrt(_mean(misses, seen)[:, 0])


def _mean(values: Doubles, seen: Mask) -> Doubles:
    """Over the landmarks that are seen on each frame."""
    return np.asarray(np.mean(values, axis=1, keepdims=True, where=seen))


def _homogeneous(points: Doubles) -> Doubles:
    return np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)
