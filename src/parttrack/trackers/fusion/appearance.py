"""Everything known of how the object looks, and how well a sighting agrees with it."""

from dataclasses import dataclass, replace

import numpy as np

from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.outline import Outline
from parttrack.trackers.fusion.parts import Parts
from parttrack.trackers.fusion.pose import Grid, Pose
from parttrack.trackers.fusion.root import Root, Sighting
from parttrack.trackers.fusion.shape import Fit, ShapeFitter
from parttrack.trackers.fusion.verdict import SURE, Evidence, Expectation, Situation
from parttrack.trackers.fusion.window import Window
from parttrack.vision.frame import Frame

_CORRECTION_SHARE = 0.5
_DOUBTFUL_TRUST = 0.7
_STEADY_PEAK = 0.88  # of the previous frame's
_SHAPELESS_PEAK = 0.45  # of the usual one
_HIDDEN_SHAPE_SHARE = 0.3
_STEADY_SHAPE = 0.018


@dataclass(frozen=True, slots=True)
class Candidate:
    """A sighting that has been examined."""

    sighting: Sighting
    pose: Pose
    fit: Fit
    evidence: Evidence
    presence: float
    glanced: bool = False
    """Whether `fit` and most of the evidence are carried over from the previous frame."""


class Appearance:
    _steady: tuple[Fit, Evidence, float] | None
    """What the previous frame showed, if it was examined and all was steady."""

    def __init__(
        self, options: FusionOptions, frame: Frame, pose: Pose, rng: np.random.Generator
    ) -> None:
        self._options, self._rng, self._grid = options, rng, Grid.fitting(pose.box)
        window = Window(frame, pose, self._grid)
        self.root = Root(window, colour=options.colour)
        self._accept(window)

    def teach(self, frame: Frame, pose: Pose) -> None:
        """Learn a box that the user gave. The root keeps what it knew; the rest starts anew."""
        window = Window(frame, pose, self._grid)
        self.root.teach(window, _CORRECTION_SHARE)
        self._accept(window)

    def look(self, frame: Frame, pose: Pose) -> Sighting:
        return self.root.look(Window(frame, pose, self._grid))

    def examine(
        self, sighting: Sighting, situation: Situation, *, by_parts: bool = False
    ) -> Candidate:
        """With `by_parts`, parts that are visible make up for the colours of those that are not."""
        fit = self._shape.fit(sighting, self.root)
        visible = 0.0
        if by_parts and self._options.parts:
            self.parts.weigh(sighting, fit.gradients)
            visible = sum(self.parts.weights) / len(self.parts.weights)
        evidence = self._evidence(sighting, fit, visible)
        return Candidate(
            sighting, sighting.pose, fit, evidence, self.expectation.presence(evidence, situation)
        )

    def glance(self, sighting: Sighting) -> Candidate | None:
        """The last candidate moved to `sighting`, if that was so steady and this is so like it that
        a close look can wait a frame."""
        steady, self._steady = self._steady, None
        if steady is None or sighting.peak < _STEADY_PEAK * steady[1].peak:
            return None
        fit, evidence, presence = steady
        evidence = evidence._replace(peak=sighting.peak, rival=sighting.rival)
        return Candidate(sighting, sighting.pose, fit, evidence, presence, glanced=True)

    def learn(self, found: Candidate, *, doubtful: bool) -> Pose:
        """Learn as much as the frame deserves, and give the pose with its new shape."""
        sighting, pose = found.sighting, found.pose
        self._steady = None
        if found.glanced:
            self.root.learn(sighting, self.outline.centred(sighting), 1.0)
            self.expectation.learn(found.evidence)
            return self.outline.resized(pose)
        if self._options.parts and not found.evidence.visible:
            self.parts.weigh(sighting, found.fit.gradients)
        if doubtful:
            self.root.learn(sighting, sighting.offset, _DOUBTFUL_TRUST)
            return pose
        # A blurred, changed or half hidden view says little about shape.
        share = 2 * (found.evidence.peak / self.expectation.peak - _SHAPELESS_PEAK)
        share = min(max(share, 0.2), 1.0) * (_HIDDEN_SHAPE_SHARE if self.parts.occluded else 1.0)
        pose, offset = found.fit.applied(pose, share), sighting.offset
        if self._options.outline and not self.parts.occluded:
            self.outline.update(sighting, found.evidence.likeness)
            pose, offset = self.outline.resized(pose), self.outline.centred(sighting)
        self.root.learn(sighting, offset, 1.0)
        if self._options.parts:
            self.parts.learn()
        self.expectation.learn(found.evidence)
        reshaping = max(map(abs, found.fit.change)) > _STEADY_SHAPE
        if found.presence > SURE and not reshaping and not self.parts.hidden_count:
            self._steady = found.fit, found.evidence, found.presence
        return pose

    def _accept(self, window: Window) -> None:
        self._steady, self._shape = None, ShapeFitter(self._options)
        given = replace(self.root.look(window), offset=0j)
        fit = self._shape.fit(given, self.root)
        self.parts = Parts(given, fit.gradients, self._rng)
        self.outline = Outline(given)
        evidence = self._evidence(given, fit, 1.0)
        self.expectation = Expectation(evidence)
        self.is_textured = evidence.likeness > 0.5  # a flat view is not even like itself

    def _evidence(self, sighting: Sighting, fit: Fit, visible: float) -> Evidence:
        colour = self.root.resemblance(sighting.window, sighting.offset)
        return Evidence(sighting.peak, sighting.rival, fit.support, colour, visible, fit.likeness)
