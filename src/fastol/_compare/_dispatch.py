"""Hands seeds to an executor, and collects each as it finishes."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from queue import Empty, SimpleQueue

from ..scenarios._base import heartbeat
from ._study import Outcome, Study

POLL_SECONDS = 0.1
GRACE_SECONDS = 0.5  # for threads to notice a stop; only a user's slow code needs longer


def play_seeds(
    study: Study,
    seeds: Sequence[int],
    executor: Executor | None,
    keep: Callable[[int, Outcome], None],
    advance: Callable[[int], None],
) -> None:
    """Call `keep` with each seed's outcome and `advance` with the rounds played, in this thread."""
    pool = ThreadPoolExecutor(_cores(), "fastol") if executor is None else executor
    batch = _Batch(study, pool, keep, advance)
    with batch.holding_ctrl_c():
        try:
            for seed in seeds:
                batch.submit(seed)
                batch.collect(timeout=0)
            while batch.pending:
                batch.collect(timeout=POLL_SECONDS)
        except BaseException as error:
            # A broken pool fails every seed itself. In Python 3.11, cancelling one meanwhile
            # kills the thread that ends its other workers, and the program can never exit.
            batch.wind_down(cancel=not isinstance(error, BrokenExecutor))
            raise
        finally:
            if executor is None:
                pool.shutdown(wait=all(future.done() for future in batch.pending))


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Stopped(BaseException):
    """Unwinds a thread whose seed is no longer wanted."""


class _Batch:
    """The seeds in flight. Threads report their rounds and can be stopped; other workers cannot."""

    def __init__(
        self,
        study: Study,
        pool: Executor,
        keep: Callable[[int, Outcome], None],
        advance: Callable[[int], None],
    ) -> None:
        self.study, self.pool, self.keep, self.advance = study, pool, keep, advance
        self.threaded = type(pool) is ThreadPoolExecutor
        self.pending: dict[Future[Outcome], int] = {}
        self.finished: SimpleQueue[Future[Outcome] | None] = SimpleQueue()
        self.played: deque[int] = deque()
        self.stopping = self.interrupted = False

    @contextmanager
    def holding_ctrl_c(self) -> Iterator[None]:
        """Put off the first Ctrl-C until `collect`.

        Raised just anywhere, it can leave a lock of the pool or of a future held, and a thread
        waiting for it for ever. Other pools are left alone: a forked worker would keep the handler.
        """
        if not (
            self.threaded
            and threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        ):
            yield
            return

        def hold(*_: object) -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self.interrupted = True
            self.finished.put(None)  # wakes `collect`; a SimpleQueue is safe in a handler

        signal.signal(signal.SIGINT, hold)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.interrupted:
            raise KeyboardInterrupt

    def submit(self, seed: int) -> None:
        if self.threaded:
            future = self.pool.submit(copy_context().run, self._play_in_thread, seed)
        else:
            future = self.pool.submit(self.study.play, seed)
        self.pending[future] = seed
        future.add_done_callback(self.finished.put)

    def collect(self, timeout: float) -> None:
        """Keep the next seed to finish, if one does in time, and report the progress."""
        try:
            future = self.finished.get(timeout=timeout)
        except Empty:
            future = None
        if self.interrupted:
            raise KeyboardInterrupt
        if future is not None:
            self._keep(future)
            if not self.threaded:
                self.played.append(self.study.plays)
        self.advance(sum(self.played.popleft() for _ in range(len(self.played))))

    def wind_down(self, *, cancel: bool) -> None:
        """After a failure or Ctrl-C, stop what can be stopped and keep what has finished."""
        self.stopping = True
        started = [future for future in self.pending if not (cancel and future.cancel())]
        if self.threaded:
            wait(started, timeout=GRACE_SECONDS)
        for future in started:
            if future.done() and not future.cancelled() and future.exception() is None:
                self._keep(future)

    def _keep(self, future: Future[Outcome]) -> None:
        seed = self.pending[future]
        try:
            outcome = future.result()
        except Exception as error:
            if f"on seed {seed}:" not in str(error):  # the executor's own, such as a lost worker
                error.add_note(f"The executor failed on seed {seed}.")
            raise
        self.keep(seed, outcome)
        del self.pending[future]

    def _play_in_thread(self, seed: int) -> Outcome:
        heartbeat.set(lambda: self._tick(0))
        return self.study.play(seed, self._tick)

    def _tick(self, rounds: int) -> None:
        if self.stopping:
            raise _Stopped
        self.played.append(rounds)
