"""Run independent jobs in this process, in local processes or on a Dask cluster."""

import logging
import multiprocessing.connection
import os
import re
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import NamedTuple

from parttrack.trackers.multi import usable_cores

_CONNECT_SECONDS = 10
_CLEAN_UP_SECONDS = 5
_LOCAL_ATTEMPTS = 2
_in_job = threading.Lock()


class Failure(NamedTuple):
    """Why a job has no value. `killed` means that it took its process with it."""

    reason: str
    killed: bool = False


def explain(error: BaseException) -> str:
    """An exception as one line. Our own refusals are sentences already and need no class name."""
    text = " ".join(str(error).split())
    refusal = isinstance(error, ValueError | OSError) and text
    return text if refusal else f"{type(error).__name__}: {text}".removesuffix(": ")


@dataclass(frozen=True, kw_only=True)
class Executor:
    """Where jobs run. A job may run again if its worker dies, so it must be safe to repeat."""

    workers: int | None = None
    """Local processes: by default one for each core; 0 runs the jobs in this process."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then run the jobs."""

    def __post_init__(self) -> None:
        if self.scheduler is not None and self.workers is not None:
            raise ValueError(
                "Give workers or a scheduler, not both: a cluster has its own workers."
            )
        if self.workers is not None and self.workers < 0:
            raise ValueError(f"The number of workers cannot be {self.workers}.")

    def run[Job, Output](
        self, function: Callable[[Job], Output], jobs: Sequence[Job]
    ) -> Generator[tuple[int, Output | Failure]]:
        """Yield each job's index and outcome as it ends. One that fails stops no other.

        Closing the generator stops the jobs that remain.
        """
        if not jobs:
            return
        if self.scheduler is not None:
            yield from _on_cluster(function, jobs, self.scheduler)
        elif self.workers == 0:
            yield from enumerate(_attempt(function, job) for job in jobs)
        else:
            yield from _in_processes(function, jobs, self.workers or usable_cores())


def _attempt[Job, Output](function: Callable[[Job], Output], job: Job) -> Output | Failure:
    try:
        return function(job)
    except Exception as error:
        return Failure(explain(error))


def _in_processes[Job, Output](
    function: Callable[[Job], Output], jobs: Sequence[Job], limit: int
) -> Generator[tuple[int, Output | Failure]]:
    """Each worker is a pool of its own, since a pool fails all its jobs when one process dies."""
    from loky import BrokenProcessPool, ProcessPoolExecutor

    waiting = deque((index, 1) for index in range(len(jobs)))
    idle: list[ProcessPoolExecutor] = []
    busy: dict[Future[Output | Failure], tuple[ProcessPoolExecutor, int, int]] = {}
    lifeline, held_end = multiprocessing.Pipe(duplex=False)
    with ExitStack() as pools, lifeline, held_end:
        while waiting or busy:
            while waiting and len(busy) < limit:
                if not idle:
                    new = ProcessPoolExecutor(1, initializer=_start_worker, initargs=(lifeline,))
                    idle.append(pools.enter_context(new))
                with suppress(BrokenProcessPool):  # it died while it was idle
                    pool = idle.pop()
                    future = pool.submit(_attempt_in_worker, function, jobs[waiting[0][0]])
                    busy[future] = (pool, *waiting.popleft())
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                pool, index, attempt = busy.pop(future)
                if not isinstance(future.exception(), BrokenProcessPool):
                    idle.append(pool)
                    yield index, future.result()
                elif attempt < _LOCAL_ATTEMPTS:
                    waiting.appendleft((index, attempt + 1))
                else:
                    yield index, _death(future.exception())


def _death(error: BaseException | None) -> Failure:
    code = re.search(r"\((-?\d+)\)\}", str(error))  # loky writes {SIGKILL(-9)}, where it can tell
    detail = f", with exit code {code[1]}" if code else ""
    return Failure(f"Its process died{detail}.", killed=True)


def _start_worker(lifeline: Connection) -> None:
    """End this process, after unwinding its job, once the parent closes `lifeline` or dies."""

    def watch() -> None:
        multiprocessing.connection.wait([lifeline])
        if _in_job.locked():
            os.kill(os.getpid(), signal.SIGTERM)
        _in_job.acquire(timeout=_CLEAN_UP_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=watch, daemon=True).start()


def _attempt_in_worker[Job, Output](
    function: Callable[[Job], Output], job: Job
) -> Output | Failure:
    with _in_job:
        try:
            return _attempt(function, job)
        except SystemExit:  # loky would raise it again in the parent
            os._exit(1)


def _on_cluster[Job, Output](
    function: Callable[[Job], Output], jobs: Sequence[Job], address: str
) -> Generator[tuple[int, Output | Failure]]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise ValueError(
            'A scheduler needs Dask. In parttrack\'s folder, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"No Dask scheduler answers at {address}: {explain(error)}") from None
    with client:
        if not client.nthreads():
            logging.getLogger(__name__).warning("Waiting for a worker to join %s.", address)
        indices = {
            client.submit(_attempt, function, job, pure=False): index
            for index, job in enumerate(jobs)
        }
        for future in as_completed(indices, loop=client.loop):
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = Failure("Every worker that tried it died.", killed=True)
            except Exception as error:
                if future.cancelled():
                    logging.getLogger("distributed.client").disabled = True  # or it adds tracebacks
                    raise ConnectionError(
                        f"The scheduler at {address} went away or dropped the jobs. "
                        "Run the command again once it is back."
                    ) from None
                outcome = Failure(explain(error))
            # A result that the cluster still held would be computed again if its worker died.
            future.release()
            yield indices[future], outcome
