"""The order of the forward and backward passes, for a streamed run and for the page alike."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing

from parttrack.io.rows import Row
from parttrack.media.frames import BrokenSourceError, Source
from parttrack.pipeline.passes import Step, run_pass
from parttrack.pipeline.recent_frames import RecentFrames
from parttrack.pipeline.segments import Segment, Settings, overlapping

type StoredRows = Callable[[int, bool], Sequence[Row]]
"""Given a frame and whether the pass runs backward, the rows whose boxes the pass must avoid.

A forward pass sees only forward rows. A backward pass sees each object's backward row or, where it
has no backward segment, its forward row, unless that is a return.
"""


def run_passes(
    source: Source, segments: Sequence[Segment], settings: Settings, stored: StoredRows
) -> Generator[Step]:
    """Track `segments`. Store each step where `stored` finds it before asking for the next.

    There is one forward pass. It pauses wherever a group of overlapping backward segments begins,
    and that group is then tracked back over frames whose forward rows are all known. If the source
    is damaged, the backward passes still run before the error is raised.
    """
    ahead = [segment for segment in segments if not segment.backward]
    groups = overlapping([segment for segment in segments if segment.backward])
    recent = RecentFrames(source)
    forward = run_pass(source, ahead, settings, lambda frame: stored(frame, False), recent)
    damage = None
    with closing(forward):
        reached = -1
        for group in groups:
            turn = max(segment.keyframe.frame for segment in group)
            open_from = min(segment.lowest for segment in group)
            try:
                while reached < turn and (step := next(forward, None)):
                    reached = step.frame.index
                    if reached >= open_from:
                        recent.keep(step.frame)
                    yield step._replace(open_from=open_from)
            except BrokenSourceError as error:
                damage = error
            backward = run_pass(source, group, settings, lambda frame: stored(frame, True), recent)
            with closing(backward):
                yield from (step._replace(open_from=open_from) for step in backward)
        yield from forward
    if damage:
        raise damage
