"""A formula in continuous time."""

from typing import Any

from ...core.clock import NEVER
from ...kernels.continuous.kernel import Kernel
from ...slave.law import Law


class _Thresholds(Kernel, tag="thresholds", fields="passed"):
    """The time with which a formula's thresholds are compared. It moves on only at events."""

    def __init__(self) -> None:
        super().__init__()
        self.passed = 0.0

    def settle(self, time: float, near: float) -> None:
        self.passed = time + near


class FormulaLaw(Law):
    """The law of `Formula`. It has a value at any time, but a comparison with `time` changes only in an event."""

    kernel: _Thresholds

    def __init__(self, block: Any) -> None:
        self.start, self.kernel = block.start_time, _Thresholds()
        self.time = self.compared = self.start
        self.formula, *self.thresholds = block.compiled(lambda: self.time, lambda: self.compared)

    def evaluate(self, time: float, near: float) -> None:
        kernel, self.time = self.kernel, self.start + time
        passed = self.start + (kernel.passed or near)
        due = min((when for threshold in self.thresholds if (when := threshold()) > passed), default=NEVER)
        self.compared = max(passed, min(self.time, due - near))
        self.y = self.formula()
        kernel.due = due - self.start
        kernel.overrun = time - kernel.due - near
