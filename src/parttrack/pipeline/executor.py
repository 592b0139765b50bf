"""Run independent jobs in this process, in local processes or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TypeVar

from parttrack.trackers.crew import usable_cores

Job = TypeVar("Job")
Value = TypeVar("Value")

_CONNECT_SECONDS = 10
_CLEAN_UP_SECONDS = 5
_LOCAL_ATTEMPTS = 2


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

    def run(
        self, function: Callable[[Job], Value], jobs: Sequence[Job]
    ) -> Generator[tuple[int, Value | Failure]]:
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


def _attempt(function: Callable[[Job], Value], job: Job) -> Value | Failure:
    try:
        return function(job)
    except Exception as error:
        return Failure(explain(error))


def _serve(connection: Connection) -> None:
    # Ctrl-C is the parent's to handle. Its SIGTERM unwinds the job, which removes partial files.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(_attempt(*connection.recv()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


class _Worker:
    """A process with a pipe of its own, so that its death is blamed on the right job.

    The standard library's pool fails every pending job when one process dies.
    """

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,))
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.connection.close()
        self.process.terminate()
        self.process.join(_CLEAN_UP_SECONDS)
        self.process.kill()
        self.process.join()


def _in_processes(
    function: Callable[[Job], Value], jobs: Sequence[Job], limit: int
) -> Generator[tuple[int, Value | Failure]]:
    waiting = deque((index, 1) for index in range(len(jobs)))
    workers: list[_Worker] = []
    busy: dict[Any, tuple[_Worker, int, int]] = {}
    try:
        while waiting or busy:
            while len(workers) < min(limit, len(busy) + len(waiting)):
                workers.append(_Worker())
            for worker in workers:
                if waiting and worker.connection not in busy:
                    index, attempt = waiting.popleft()
                    busy[worker.connection] = (worker, index, attempt)
                    with suppress(ConnectionError):  # a dead worker is noticed on reading
                        worker.connection.send((function, jobs[index]))
            for connection in wait(list(busy)):
                worker, index, attempt = busy.pop(connection)
                try:
                    outcome = worker.connection.recv()
                except (EOFError, OSError):
                    worker.process.join(_CLEAN_UP_SECONDS)
                    worker.stop()
                    workers.remove(worker)
                    if attempt < _LOCAL_ATTEMPTS:
                        waiting.appendleft((index, attempt + 1))
                        continue
                    reason = f"Its process died, with exit code {worker.process.exitcode}."
                    outcome = Failure(reason, killed=True)
                yield index, outcome
    finally:
        for worker in workers:
            worker.stop()


def _on_cluster(
    function: Callable[[Job], Value], jobs: Sequence[Job], address: str
) -> Generator[tuple[int, Value | Failure]]:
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
