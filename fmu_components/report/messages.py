"""What a run tells its user, kept for the readers of its report."""

import logging
from collections import Counter

MAX_MESSAGES = 200

_LOG = logging.getLogger("fmu_components")


class Messages(logging.Handler):
    """Listens within its `with` block."""

    def __init__(self) -> None:
        super().__init__()
        self.warnings, self.notes = Counter[str](), Counter[str]()
        self.left_out = 0
        """How many came beyond the limit."""

    def __enter__(self) -> "Messages":
        _LOG.addHandler(self)
        return self

    def __exit__(self, *_: object) -> None:
        _LOG.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        kept = self.warnings if record.levelno >= logging.WARNING else self.notes
        if (text := record.getMessage()) in kept or len(kept) < MAX_MESSAGES:
            kept[text] += 1
        else:
            self.left_out += 1
