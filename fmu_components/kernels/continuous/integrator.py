"""A stock's integral."""

from .kernel import Kernel
from .tally import Tally


class Integrator(Kernel, tag="integrator", fields="tally"):
    """The integral of a rate from time 0 on."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.tally = Tally([(0.0, rate, 0.0)])

    def confirm(self) -> None:
        self.tally.confirm()

    def forget(self, time: float) -> None:
        self.tally.forget(time)
