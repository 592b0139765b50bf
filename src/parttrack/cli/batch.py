"""`parttrack batch`: many clips, on this machine's cores or on a cluster."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from parttrack.cli.common import FpsOption, SetOption, TrackerOption, counted, progress, say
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
        bool, typer.Option("--backward", help="Track back from each first keyframe as well.")
    ] = False,
    stop_after_lost: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Drop an object that is lost this long.")
    ] = None,
    fps: FpsOption = None,
) -> None:
    """Track many clips. A rerun does only what is new, changed or unfinished."""
    from parttrack.io.batch_file import read_batch
    from parttrack.io.outputs import check_outputs
    from parttrack.media.frames import given_rate
    from parttrack.pipeline.batch import Status, run_batch
    from parttrack.pipeline.executor import Executor
    from parttrack.pipeline.segments import Settings

    executor = Executor(workers=workers, scheduler=scheduler)
    options = parse_options(tracker, settings or ())
    choices = Settings(
        tracker=tracker, options=options, backward=backward, stop_after_lost=stop_after_lost
    )
    if fps is not None:
        given_rate(fps)
    clips = read_batch(jobs)
    if out.exists() and not out.is_dir():
        raise ValueError(f"{out} is a file, but --out takes a folder.")
    out.mkdir(parents=True, exist_ok=True)
    for clip in clips:
        if (out / clip.track_name).parent.is_dir():
            check_outputs([out / clip.track_name], [jobs, clip.source])

    tally = Counter[Status]()
    outcomes = run_batch(clips, out, choices, executor, fps)
    with progress("Tracking", len(clips)) as step, closing(outcomes):
        for clip, status, note in outcomes:
            tally[status] += 1
            if note:
                say(f"{status.capitalize()}: {clip.source}: {note}")
            step()
    summary = ", ".join(f"{tally[status]:,} {status}" for status in Status if tally[status])
    say(f"{counted(len(clips), 'clip')}: {summary}. The tracks are in {out}.")
    if tally[Status.FAILED]:
        raise typer.Exit(1)
