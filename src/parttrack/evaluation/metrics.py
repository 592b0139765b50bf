"""Scores of boxes against truth, by the conventions of Wu, Lim and Yang's benchmark (OTB)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
ERROR_THRESHOLDS = np.arange(51)
PRECISE_PIXELS = 20
PRECISE_FRACTION = 0.2
CORRECT_OVERLAP = 0.5
MEASURES = ("auc", "precision", "norm_precision", "cle", "cdr", "lt_precision", "lt_recall", "lt_f")


def is_box(rows: Values) -> NDArray[np.bool_]:
    """Which rows of x, y, w, h are finite and have an area."""
    return np.asarray(np.isfinite(rows).all(axis=-1) & (rows[..., 2:] > 0).all(axis=-1))


def overlaps(boxes: Values, truth: Values) -> Values:
    """Intersection over union of each pair of rows; 0 where either is NaN."""
    near = np.maximum(boxes[:, :2], truth[:, :2])
    far = np.minimum(boxes[:, :2] + boxes[:, 2:], truth[:, :2] + truth[:, 2:])
    shared = np.maximum(far - near, 0).prod(axis=1)
    union = boxes[:, 2:].prod(axis=1) + truth[:, 2:].prod(axis=1) - shared
    return np.asarray(np.nan_to_num(shared / union).clip(0, 1))


def centre_offsets(boxes: Values, truth: Values) -> Values:
    return boxes[:, :2] + boxes[:, 2:] / 2 - (truth[:, :2] + truth[:, 2:] / 2)


@dataclass(frozen=True, eq=False)
class Scores:
    auc: float
    """The mean of the success curve."""
    precision: float
    """The share of frames whose centre is within 20 pixels."""
    norm_precision: float
    """The same within 0.2, with each offset divided by the true box's side."""
    cle: float
    """Centre location error: the mean distance between centres, in pixels."""
    cdr: float
    """Correct detection rate: the share of frames with an overlap of 0.5 or more."""
    lt_precision: float
    """Mean overlap over the frames on which the tracker claims the target."""
    lt_recall: float
    """Mean overlap over the frames that show the target, with 0 where it is called lost."""
    success_curve: Values
    precision_curve: Values

    @property
    def lt_f(self) -> float:
        total = self.lt_precision + self.lt_recall
        return 2 * self.lt_precision * self.lt_recall / total if total else 0.0


def score(boxes: Values, truth: Values, found: NDArray[np.bool_]) -> Scores:
    """Score frames. NaN truth means absent, which only long-term precision sees.

    A NaN box, as after a crash, is a miss, and leaves the centre error undefined.
    """
    visible = is_box(truth)
    overlap = overlaps(boxes, truth)
    offsets = centre_offsets(boxes, truth)[visible]
    errors = np.hypot(*offsets.T)
    relative_errors = np.hypot(*(offsets / truth[visible, 2:]).T)
    success = (overlap[visible, None] > OVERLAP_THRESHOLDS).mean(axis=0)
    precision = (errors[:, None] <= ERROR_THRESHOLDS).mean(axis=0)
    claimed = float(overlap[found].sum())
    return Scores(
        auc=float(success.mean()),
        precision=float(precision[PRECISE_PIXELS]),
        norm_precision=float(np.mean(relative_errors <= PRECISE_FRACTION)),
        cle=float(errors.mean()),
        cdr=float(np.mean(overlap[visible] >= CORRECT_OVERLAP)),
        lt_precision=claimed / max(int(found.sum()), 1),
        lt_recall=claimed / int(visible.sum()),
        success_curve=success,
        precision_curve=precision,
    )


def average(scores: Sequence[Scores]) -> Scores:
    """The mean, with equal weights."""
    means = {
        name: _mean_of_known(np.array([getattr(one, name) for one in scores]))
        for name in MEASURES
        if name != "lt_f"
    }
    return Scores(
        **means,
        success_curve=np.mean([one.success_curve for one in scores], axis=0),
        precision_curve=np.mean([one.precision_curve for one in scores], axis=0),
    )


def _mean_of_known(values: Values) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else math.nan
