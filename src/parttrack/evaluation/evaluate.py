"""A whole evaluation: datasets and trackers' names in, scores and their files out."""

import json as json_format
import os
import re
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from parttrack.evaluation.datasets import find_sequences
from parttrack.evaluation.protocols import Protocol
from parttrack.evaluation.results import Evaluation
from parttrack.evaluation.saved import save_trace
from parttrack.evaluation.scoring import score_trackers
from parttrack.evaluation.trackers import TrackerSpec
from parttrack.io.outputs import atomic_output, check_outputs, check_text_output
from parttrack.io.track_table import Progress
from parttrack.pipeline.executor import Executor
from parttrack.trackers.registry import DEFAULT_TRACKER

type _Name = str | os.PathLike[str]


def evaluate(
    datasets: _Name | Iterable[_Name],
    trackers: _Name | Iterable[_Name] = DEFAULT_TRACKER,
    *,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    protocol: str = "ope",
    seeds: int | Iterable[int] = 1,
    json: _Name | None = None,
    report: _Name | None = None,
    save_boxes: _Name | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Score trackers on labelled video.

    Args:
        datasets: Folders in a benchmark's layout, or videos with label files.
        trackers: Our trackers or peers by name, "module:Class", or folders of saved boxes.
        options: For a tracker's name, its options, as in `{"wpm": {"option": value}}`.
        protocol: "ope", "tre" or "sre".
        seeds: How many seeds to run, from 0; or the seeds themselves.
        json: A file for every score.
        report: An HTML file for plots and failures.
        save_boxes: A folder in which each tracker's boxes get a folder.
        workers: Local processes: by default one for each core; 0 works in this process.
        scheduler: In place of `workers`: the address of a Dask scheduler.
        progress: Called with the sequences done and their total. It may raise to cancel.

    Returns:
        The scores. A tracker that crashed is listed in their `errors`, and stops no other.

    Raises:
        ValueError: For bad input, such as labels that do not match their frames.
    """
    if protocol.lower() not in tuple(Protocol):
        raise ValueError(f"--protocol is ope, tre or sre, not {protocol!r}.")
    seeds = tuple(range(seeds) if isinstance(seeds, int) else seeds)
    if save_boxes and (protocol.lower() != Protocol.OPE or len(seeds) > 1):
        raise ValueError("--save-boxes keeps one run a sequence: use --protocol ope and one seed.")
    executor = Executor(workers=workers, scheduler=scheduler)
    names, options = _names(trackers), options or {}
    if unknown := options.keys() - names:
        raise ValueError(f"There are options for {min(unknown)!r}, which is not being scored.")
    specs = [TrackerSpec(name, options.get(name, {})) for name in names]
    sequences = find_sequences(_names(datasets))
    inputs = [
        path for one in sequences for path in (one.labels, one.footage) if isinstance(path, Path)
    ]
    texts = [Path(name) for name in (json, report) if name]
    check_outputs(texts, inputs)
    for text in texts:
        check_text_output(text)
    box_folders = _box_folders(Path(save_boxes), specs) if save_boxes else {}
    for folder in box_folders.values():
        files = [folder / f"{one.name}.txt" for one in sequences if "/" not in one.name]
        check_outputs(files, inputs)

    tell, done = progress or (lambda done, total: None), count(1)
    tell(0, len(sequences))
    scores = score_trackers(
        sequences,
        specs,
        protocol=protocol.lower(),
        seeds=seeds,
        executor=executor,
        on_done=lambda _: tell(next(done), len(sequences)),
    )

    if json:
        _write(json, json_format.dumps(scores.as_json(), indent=2) + "\n")
    for title, folder in box_folders.items():
        for sequence in sequences:
            save_trace(folder, sequence, scores.trackers[title].traces[sequence.name][0][0])
    if report:
        from parttrack.evaluation.report import render_report  # Matplotlib is slow to import

        _write(report, render_report(scores))
    return scores


def _names(given: _Name | Iterable[_Name]) -> list[str]:
    names = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(name) for name in names]


def _write(name: _Name, text: str) -> None:
    with atomic_output(Path(name)) as scratch:
        scratch.write_text(text, "utf-8")


def _box_folders(root: Path, specs: list[TrackerSpec]) -> dict[str, Path]:
    live = [spec.title for spec in specs if not spec.folder]
    folders = {title: root / re.sub(r"[^\w.-]", "_", title) for title in live}
    scored = {spec.folder.resolve() for spec in specs if spec.folder}
    for folder in folders.values():
        if folder.resolve() in scored:
            raise ValueError(f"{folder} is also being scored. Give --save-boxes another folder.")
        folder.mkdir(parents=True, exist_ok=True)
    return folders
