"""Sub-pixel positions of peaks."""


def parabola_vertex(before: float, middle: float, after: float) -> float:
    """Where the parabola through three evenly spaced values peaks, in steps from the middle one.

    The result lies from -0.5 to 0.5, as it does by itself when `middle` is the largest value.
    It is 0 if the parabola has no maximum.
    """
    curvature = before - 2 * middle + after
    if not curvature < 0:
        return 0.0
    return min(max(float((before - after) / (2 * curvature)), -0.5), 0.5)
