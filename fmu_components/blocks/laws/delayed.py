"""What the laws with a delay time have in common."""

from ...slave.law import Law
from ..parts.delay_time import ConstantDelayTime


class DelayedLaw(Law):
    """Warns of a delay time input that is ignored or clipped."""

    delay: ConstantDelayTime

    def has_odd_inputs(self) -> bool:
        return self.delay.is_odd()

    def warn(self) -> None:
        self.delay.warn()
