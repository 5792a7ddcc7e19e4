"""Ctrl-C and SIGTERM, which both end a run in good order."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any


class Terminated(KeyboardInterrupt):
    """What a SIGTERM raises on the command line."""


def _terminate(number: int, frame: object) -> None:
    raise Terminated


_RAISING: dict[int, tuple[Any, type[KeyboardInterrupt]]] = {
    signal.SIGINT: (signal.default_int_handler, KeyboardInterrupt),
    signal.SIGTERM: (_terminate, Terminated),
}


@contextmanager
def _handled(handlers: Mapping[int, Any]) -> Iterator[None]:
    is_allowed = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number, handler in handlers.items() if is_allowed}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def raising_on_sigterm() -> Iterator[None]:
    """Let SIGTERM unwind the stack as Ctrl-C does, so that files are closed and workers ended."""
    with _handled({signal.SIGTERM: _terminate}):
        yield


@contextmanager
def deferred_interrupts(defer: Callable[[type[KeyboardInterrupt]], object]) -> Iterator[None]:
    """Pass on what a signal would raise, since inside a block it would look like the block's failure.

    A second one takes effect at once.
    """

    def note(number: int, frame: object) -> None:
        handler, kind = _RAISING[number]
        defer(kind)
        signal.signal(number, handler)

    with _handled({number: note for number, (handler, _) in _RAISING.items() if signal.getsignal(number) is handler}):
        yield
