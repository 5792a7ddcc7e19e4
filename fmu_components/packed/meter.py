"""The mean of an output over a host's step."""

from ..slave import Block, Input, Output


class Meter(Block, tag="meter", fields=""):
    """Adds up an output's exact means, so that its mean over a host's step is known."""

    u = Input(0.0, "The value.")
    area = Output(0.0, "Its integral since this was last set to 0.")

    def step(self, dt: float) -> None:
        self.area += self.u * dt
