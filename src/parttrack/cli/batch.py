"""`parttrack batch`: many clips, on this machine's cores or on a cluster."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import parttrack
from parttrack.cli.common import FpsOption, SetOption, TrackerOption, counted, say, suggest_guided
from parttrack.cli.postprocessing import reporting
from parttrack.trackers.registry import DEFAULT_TRACKER, parse_options

WorkersOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Local processes. [default: one for each core]"),
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]


def batch(
    jobs: Annotated[
        Path,
        typer.Argument(
            metavar="JOBS.csv", help="Keyframes with a source: source,frame,id,x,y,w,h."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tracks.")],
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    tracker: TrackerOption = DEFAULT_TRACKER,
    settings: SetOption = None,
    backward: Annotated[
        bool,
        typer.Option("--backward", help="Also track back from each box that has none before it."),
    ] = False,
    stop_after_lost: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Drop an object that is lost this long.")
    ] = None,
    fps: FpsOption = None,
) -> None:
    """Track many clips. A rerun does only what is new, changed or unfinished."""
    from parttrack.pipeline.batch import ClipStatus

    def tell(result: parttrack.ClipResult) -> None:
        if result.note:
            say(f"{result.status.capitalize()}: {result.source}: {result.note}")
        for remark in result.remarks:
            say(f"{result.track}: {remark}")

    with reporting("Tracking") as report:
        clips = parttrack.batch(
            jobs,
            out,
            workers=workers,
            scheduler=scheduler,
            tracker=tracker,
            options=parse_options(tracker, settings or ()),
            backward=backward,
            stop_after_lost=stop_after_lost,
            fps=fps,
            on_result=tell,
            progress=report,
        )
    tally = Counter(clip.status for clip in clips)
    summary = ", ".join(f"{tally[status]:,} {status}" for status in ClipStatus if tally[status])
    say(f"{counted(len(clips), 'clip')}: {summary}. The tracks are in {out}.")
    if doubtful := sum(clip.doubts > 0 for clip in clips):
        say(f"There are lost or doubtful stretches in {counted(doubtful, 'track')}, named above.")
        suggest_guided(tracker)
    if tally[ClipStatus.FAILED]:
        raise typer.Exit(1)
