"""Score trackers on labelled sequences."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

from parttrack.evaluation.protocols import Protocol
from parttrack.evaluation.results import Evaluation, TrackerResults
from parttrack.evaluation.runs import SequenceJob, Trace, run_sequence
from parttrack.evaluation.saved import load_trace
from parttrack.evaluation.sequences import LabelledSequence
from parttrack.evaluation.trackers import TrackerSpec
from parttrack.pipeline.executor import Executor, Failure

_Traces = dict[tuple[str, str, int], list[Trace]]
"""By sequence name, tracker's title and seed."""


def score_trackers(
    sequences: Iterable[LabelledSequence],
    trackers: Iterable[str | TrackerSpec],
    *,
    protocol: Protocol | str = Protocol.OPE,
    seeds: Iterable[int] = (0,),
    executor: Executor | None = None,
    clock: Callable[[], float] = time.perf_counter,
    on_done: Callable[[LabelledSequence], object] = lambda _: None,
) -> Evaluation:
    """Run every tracker with every seed on every sequence, decoding each sequence once.

    The work is done in this process unless `executor` says otherwise. A tracker that crashes is
    listed in the result's `errors`; a sequence that cannot be read raises `ValueError`.
    """
    sequences, seeds, protocol = list(sequences), tuple(seeds), Protocol(protocol)
    specs = [TrackerSpec(one) if isinstance(one, str) else one for one in trackers]
    _check_names("sequence", [sequence.name for sequence in sequences])
    _check_names("tracker", [spec.title for spec in specs])
    _check_names("seed", [str(seed) for seed in seeds])
    results: dict[str, TrackerResults] = {}
    traces: _Traces = {}
    entries: list[tuple[TrackerSpec, int]] = []
    for spec in specs:
        spec.check()
        used = seeds if spec.is_seeded else seeds[:1]
        results[spec.title] = TrackerResults(dict(spec.options), used)
        if spec.folder is None:
            entries += [(spec, seed) for seed in used]
            continue
        if protocol is not Protocol.OPE:
            raise ValueError(f"Saved boxes ({spec.name}) are one pass: use the protocol ope.")
        for sequence in sequences:
            traces[sequence.name, spec.title, used[0]] = [load_trace(spec.folder, sequence)]

    if entries:
        # The longest go first, so that no worker is left with a long one at the end.
        ordered = sorted(sequences, key=len, reverse=True)
        jobs = [SequenceJob(sequence, tuple(entries), protocol, clock) for sequence in ordered]
        traces |= _run_jobs(jobs, executor or Executor(workers=0), on_done)
    for title, result in results.items():
        for sequence in sequences:
            result.add(sequence, [traces[sequence.name, title, seed] for seed in result.seeds])
    return Evaluation(protocol, sequences, results)


def _run_jobs(
    jobs: Sequence[SequenceJob], executor: Executor, on_done: Callable[[LabelledSequence], object]
) -> _Traces:
    traces: _Traces = {}
    apart: list[SequenceJob] = []
    with closing(executor.run(run_sequence, jobs)) as outcomes:
        for index, outcome in outcomes:
            job = jobs[index]
            sequence = job.sequence
            if isinstance(outcome, Failure):
                if not outcome.killed:
                    raise ValueError(f"{sequence.name}: {outcome.reason}")
                if len(job.entries) > 1:  # running each alone shows which one was to blame
                    apart += [job._replace(entries=(entry,)) for entry in job.entries]
                    on_done(sequence)
                    continue
                outcome = [[Trace.blank(sequence.first_box, len(sequence), outcome.reason)]]
            for (spec, seed), group in zip(job.entries, outcome, strict=True):
                traces[sequence.name, spec.title, seed] = group
            on_done(sequence)
    return traces | _run_jobs(apart, executor, lambda _: None) if apart else traces


def _check_names(kind: str, names: list[str]) -> None:
    if not names:
        raise ValueError(f"An evaluation needs at least one {kind}.")
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"The {kind} {name} is given twice.")
