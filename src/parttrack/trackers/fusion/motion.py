"""Where to expect the object next, from its velocity."""

import math

from parttrack.geometry import Box

_VELOCITY_RATE, _COASTING = 0.6, 0.9
_FIRST_MOMENTUM, _MOMENTUM_MEMORY = 0.7, 0.9
_LEAST_ENERGY = 0.02  # in squared object sizes: slower motion says nothing about momentum


class MotionModel:
    """Points and velocities are x + iy, in pixels.

    The momentum is the least-squares share of the velocity that has lately carried on into the next
    step: near 1 for a thrown ball, and near 0 under a shaking camera.
    """

    box: Box
    _velocity: complex
    _carried_on: float
    _energy: float

    def __init__(self, box: Box) -> None:
        self.jump(box)

    def expected(self) -> Box:
        momentum = (self._carried_on + _FIRST_MOMENTUM * _LEAST_ENERGY) / (
            self._energy + _LEAST_ENERGY
        )
        step = min(max(momentum, 0.0), 1.0) * self._velocity
        return self.box.shifted(step.real, step.imag)

    def follow(self, box: Box, trust: float = 1.0) -> None:
        """Go to `box`, and learn the step with this weight."""
        step, velocity = complex(*box.centre) - complex(*self.box.centre), self._velocity
        weight, kept = trust / box.area, 1 - trust * (1 - _MOMENTUM_MEMORY)
        self._carried_on = kept * self._carried_on + weight * (step * velocity.conjugate()).real
        self._energy = kept * self._energy + weight * abs(velocity) ** 2
        self._velocity += trust * _VELOCITY_RATE * (step - velocity)
        self.box = box

    def jump(self, box: Box) -> None:
        self.box, self._velocity = box, 0j
        self._carried_on = self._energy = 0.0

    def coast(self, box: Box, bounds: Box) -> None:
        """Go to `box` unseen, slowing down, and keep the centre in the frame."""
        x, y = box.centre
        self.box = Box.around(min(max(x, 0), bounds.w), min(max(y, 0), bounds.h), box.w, box.h)
        self._velocity *= _COASTING


def distance(first: Box, second: Box) -> float:
    """Between their centres, in units of the second one's size."""
    return math.dist(first.centre, second.centre) / math.sqrt(second.area)
