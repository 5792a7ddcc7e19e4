"""Doing a sweep's jobs, on an executor or in processes that never outlive the sweep."""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any

from .jobs import Job, Outcome, work

_DIED = "the worker process died"

Outcomes = Generator[tuple[int, Outcome], None, None]
"""Each with its job's number, as they end. Close it to give up the rest."""


def execute(jobs: Mapping[int, Job], executor: Executor) -> Outcomes:
    """Do them on someone else's executor."""
    futures = {}
    try:
        with suppress(BrokenExecutor):  # the jobs without a future are reported below
            for number, job in jobs.items():
                futures[executor.submit(work, job)] = number
        for future in as_completed(futures):
            error = future.exception()
            yield (
                futures[future],
                _DIED if isinstance(error, BrokenExecutor) else repr(error) if error else future.result(),
            )
    finally:
        for future in () if isinstance(executor, _Pool) else futures:
            future.cancel()
    yield from ((number, _DIED) for number in jobs.keys() - futures.values())


def execute_locally(jobs: Mapping[int, Job], workers: int | None) -> Outcomes:
    """Do them in processes of their own, by default one for each core."""
    hit = []
    with _pool(workers) as pool, closing(execute(jobs, pool)) as outcomes:
        for number, outcome in outcomes:
            if outcome == _DIED:
                hit.append(number)
            else:
                yield number, outcome
    # An FMU that crashes takes the pool with it. Each run that this hit gets a process of its own.
    for number in hit:
        with _pool(1) as pool:
            yield from execute({number: jobs[number]}, pool)


class _Pool(ProcessPoolExecutor):
    """Its jobs end with its workers. Some Pythons trip over cancelled ones then."""


@contextmanager
def _pool(workers: int | None) -> Iterator[Executor]:
    """A pool by itself waits for the runs under way, however long they take."""
    order, commander = multiprocessing.Pipe(duplex=False)
    with (
        order,
        commander,
        tempfile.TemporaryDirectory(prefix="fmu-components-", ignore_cleanup_errors=True) as scratch,
        _Pool(workers, initializer=_enlist, initargs=(order, scratch)) as pool,
    ):
        try:
            yield pool
        except BaseException:
            commander.send("stop")
            raise


def _enlist(order: Any, scratch: str) -> None:
    """Make a worker end when it is told to, or when the sweep's process is gone. What it leaves is in `scratch`."""

    def watch() -> None:
        wait([order, *([parent.sentinel] if (parent := multiprocessing.parent_process()) else [])])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends it to all, and the sweep decides
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    tempfile.tempdir = scratch
    threading.Thread(target=watch, daemon=True).start()
