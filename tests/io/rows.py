"""Rows whose every value is known, for exports and renders."""

from parttrack import Box, Row, State


def rows_of(boxes, id=1, label="", start=0, times=None, occluded=(), keyframes=()):
    """A row for each of `boxes`, in which "lost" and "absent" stand for rows without one."""
    rows = []
    for frame, box in enumerate(boxes, start):
        time = frame / 25 if times is None else times[frame]
        if isinstance(box, str):
            rows.append(Row(frame, time, id, label, None, 0.0, State(box), False))
        else:
            state = State.OCCLUDED if frame in occluded else State.TRACKING
            box = Box(*map(float, box))
            rows.append(Row(frame, time, id, label, box, 0.75, state, frame in keyframes))
    return rows
