"""The messages of a block within a block."""

from collections.abc import Callable

from pythonfmu import Fmi2Slave
from pythonfmu.logmsg import LogMsg


class Relay(list[LogMsg]):
    """Stands in for their queue, and passes each on to the `outer` block under the name that `sender` gives."""

    def __init__(self, outer: Fmi2Slave, sender: Callable[[], str]) -> None:
        self.outer, self.sender = outer, sender

    def append(self, message: LogMsg) -> None:
        self.outer.log_queue.append(LogMsg(message.status, message.category, f"{self.sender()}: {message.msg}"))
