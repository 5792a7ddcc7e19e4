"""Which of an instance's messages reach the host."""

from collections.abc import Collection, Sequence

from pythonfmu.enums import Fmi2Status
from pythonfmu.logmsg import LogMsg

from ..core.errors import unknown

_ALL, _EVENTS = "logAll", "logEvents"


class LogFilter:
    """Lets warnings and errors pass even while debug logging is off, unless the host's categories leave them out."""

    def __init__(self, known: Collection[str], *, debug: bool) -> None:
        self.known, self.debug, self.problems = known, debug, True
        self.chosen = {_EVENTS: True}
        """The categories that differ from the rest. Events are sent only where a parameter has asked for them."""

    def set(self, on: bool, categories: Sequence[str]) -> None:
        """Switch logging on or off for some categories, or for all, as fmi2SetDebugLogging does."""
        for category in categories:
            if category not in self.known:
                raise unknown("log category", category, self.known)
        if not categories or _ALL in categories:
            self.debug, self.problems, self.chosen = bool(on), bool(on) or not categories, {}
        elif on:
            self.debug, self.problems, self.chosen = False, False, dict.fromkeys(categories, True)
        else:
            self.chosen.update(dict.fromkeys(categories, False))

    def passes(self, message: LogMsg) -> bool:
        """Whether the host should get this message."""
        return bool(self.chosen.get(message.category, self.debug if message.status == Fmi2Status.ok else self.problems))
