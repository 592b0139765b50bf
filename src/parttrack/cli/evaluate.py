"""`parttrack evaluate`"""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
    from parttrack.evaluation import scoring
    from parttrack.evaluation.datasets import find_sequences
    from parttrack.io.outputs import atomic_output, check_outputs
    from parttrack.pipeline.executor import Executor

    if protocol.lower() not in ("ope", "tre", "sre"):
        raise ValueError(f"--protocol is ope, tre or sre, not {protocol!r}.")
    if save_boxes and (protocol.lower() != "ope" or seeds > 1):
        raise ValueError("--save-boxes keeps one run a sequence: use --protocol ope and one seed.")
    executor = Executor(workers=workers, scheduler=scheduler)
    entrants, first_seed, complete = _entrants(tracker or [], settings or [])
    sequences = find_sequences(datasets)
    inputs = [
        path for one in sequences for path in (one.labels, one.footage) if isinstance(path, Path)
    ]
    check_outputs([json_file, report], inputs)
    box_folders = _box_folders(save_boxes, entrants) if save_boxes else {}
    for folder in box_folders.values():
        check_outputs(
            [folder / f"{one.name}.txt" for one in sequences if "/" not in one.name], inputs
        )
    with progress("Evaluating", len(sequences)) as step:
        done = scoring.evaluate(
            sequences,
            entrants,
            protocol=protocol.lower(),
            seeds=range(first_seed, first_seed + seeds),
            executor=executor,
            on_done=lambda _: step(),
        )
    if json_file:
        with atomic_output(json_file) as scratch:
            scratch.write_text(json.dumps(done.as_json(), indent=2) + "\n", "utf-8")
    _save_boxes(done, box_folders)
    _print_tables(done, by_sequence)
    if report:
        from parttrack.evaluation.report import render_report

        with atomic_output(report) as scratch:
            scratch.write_text(render_report(done), "utf-8")
    for error in done.errors:
        say(f"Failed: {error}")
    if done.errors or not complete:
        raise typer.Exit(1)


def _entrants(names: list[str], settings: list[str]) -> tuple[list["TrackerSpec"], int, bool]:
    """The entrants that can run, the first seed, and whether that is all of them."""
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
    entrants, missing = [], []
    for name in names:
        options = parse_options(name, own_settings[name]) if name in own_settings else {}
        if "seed" in options:
            first_seeds.add(options.pop("seed"))
        entrant = TrackerSpec(name, options)
        try:
            entrant.check()
            entrants.append(entrant)
        except NotInstalledError as error:
            missing.append(str(error))
    if len(first_seeds) > 1:
        raise ValueError("All trackers run with the same seeds. Give one --set seed=N.")
    if not entrants:
        raise ValueError(" ".join(missing))
    for advice in missing:
        say(f"Skipped: {advice}")
    return entrants, min(first_seeds, default=0), not missing


def _box_folders(root: Path, entrants: list["TrackerSpec"]) -> dict[str, Path]:
    live = [entrant.title for entrant in entrants if not entrant.folder]
    folders = {title: root / re.sub(r"[^\w.-]", "_", title) for title in live}
    scored = {entrant.folder.resolve() for entrant in entrants if entrant.folder}
    for folder in folders.values():
        if folder.resolve() in scored:
            raise ValueError(f"{folder} is also being scored. Give --save-boxes another folder.")
        folder.mkdir(parents=True, exist_ok=True)
    return folders


def _save_boxes(done: "Evaluation", folders: dict[str, Path]) -> None:
    from parttrack.evaluation.saved import save_trace

    for title, folder in folders.items():
        for sequence in done.sequences:
            save_trace(folder, sequence, done.trackers[title].traces[sequence.name][0][0])


def _print_tables(done: "Evaluation", by_sequence: bool) -> None:
    from parttrack.evaluation.table import caption, markdown, ranking

    ranked = ranking(done)
    if by_sequence:
        for title in ranked:
            print(markdown(title, done.trackers[title].sequences), end="\n\n")
    print(markdown("Tracker", ranked), caption(done) + ".", sep="\n\n")
