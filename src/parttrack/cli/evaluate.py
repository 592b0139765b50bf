"""`parttrack evaluate`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import parttrack
from parttrack.cli.batch import SchedulerOption, WorkersOption
from parttrack.cli.common import progress, say

if TYPE_CHECKING:
    from parttrack.evaluation.results import Evaluation
    from parttrack.evaluation.trackers import TrackerSpec


def evaluate(
    datasets: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATASET...",
            help="OTB, VOT, GOT-10k, LaSOT, UAV123 or TLD folders, or videos with label files.",
        ),
    ],
    tracker: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="fusion (the default), wpm, wpn; csrt, kcf, mosse, medianflow, mil, boosting, "
            "tld, dlib; module:Class; or a folder of saved boxes. Repeatable.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="OPTION=VALUE",
            help="An option of our trackers; wpm.OPTION=VALUE sets it for one. Repeatable.",
        ),
    ] = None,
    protocol: Annotated[
        str,
        typer.Option(
            metavar="ope|tre|sre", help="One pass, temporal robustness or spatial robustness."
        ),
    ] = "ope",
    seeds: Annotated[
        int,
        typer.Option(min=1, max=1000, metavar="N", help="Repeat with N seeds; show the spread."),
    ] = 1,
    by_sequence: Annotated[
        bool, typer.Option("--by-sequence", help="Print each sequence's scores too.")
    ] = False,
    json_file: Annotated[
        Path | None, typer.Option("--json", metavar="FILE", help="Write every score as JSON.")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write an HTML page with plots and failures."),
    ] = None,
    save_boxes: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep each tracker's boxes in a folder below DIR."),
    ] = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Score trackers on labelled video."""
    specs, first_seed, complete = _tracker_specs(tracker or [], settings or [])
    with progress("Evaluating") as tell:
        done = parttrack.evaluate(
            datasets,
            [spec.name for spec in specs],
            options={spec.name: spec.options for spec in specs},
            protocol=protocol,
            seeds=range(first_seed, first_seed + seeds),
            json=json_file,
            report=report,
            save_boxes=save_boxes,
            workers=workers,
            scheduler=scheduler,
            progress=tell,
        )
    _print_tables(done, by_sequence)
    for error in done.errors:
        say(f"Failed: {error}")
    if done.errors or not complete:
        raise typer.Exit(1)


def _tracker_specs(names: list[str], settings: list[str]) -> tuple[list[TrackerSpec], int, bool]:
    """The trackers that can run, the first seed, and whether that is all of them."""
    from parttrack.evaluation.trackers import NotInstalledError, TrackerSpec
    from parttrack.trackers.registry import DEFAULT_TRACKER, TRACKER_NAMES, parse_options

    names = list(dict.fromkeys(names or [DEFAULT_TRACKER]))
    if any(":" in name for name in names):
        sys.path.append(str(Path.cwd()))  # where people keep the module that they are writing
    own_settings: dict[str, list[str]] = {name: [] for name in names if name in TRACKER_NAMES}
    first_seeds: set[int] = set()
    for setting in settings:
        owner, dot, rest = setting.partition(".")
        targeted = bool(dot) and "=" not in owner
        if not own_settings or (targeted and owner not in own_settings):
            raise ValueError(f"--set {setting} fits none of the parttrack trackers being scored.")
        for name in [owner] if targeted else own_settings:
            own_settings[name].append(rest if targeted else setting)
    specs, missing = [], []
    for name in names:
        options = parse_options(name, own_settings[name]) if name in own_settings else {}
        if "seed" in options:
            first_seeds.add(options.pop("seed"))
        spec = TrackerSpec(name, options)
        try:
            spec.check()
            specs.append(spec)
        except NotInstalledError as error:
            missing.append(str(error))
    if len(first_seeds) > 1:
        raise ValueError("All trackers run with the same seeds. Give one --set seed=N.")
    if not specs:
        raise ValueError(" ".join(missing))
    for advice in missing:
        say(f"Skipped: {advice}")
    return specs, min(first_seeds, default=0), not missing


def _print_tables(done: Evaluation, by_sequence: bool) -> None:
    from parttrack.evaluation.table import caption, markdown, ranking

    ranked = ranking(done)
    if by_sequence:
        for title in ranked:
            print(markdown(title, done.trackers[title].sequences), end="\n\n")
    print(markdown("Tracker", ranked), caption(done) + ".", sep="\n\n")
