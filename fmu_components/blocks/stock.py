from ..core.clock import NEVER
from ..kernels.total import Total
from ..slave import Block, Coupling, Input, Law, Output, Parameter
from .parts import common


class Stock(Block, tag="Stock", fields="total"):
    """An amount that rises by its inflow and falls by its outflow.

    load′ = inflow − outflow, from initialValue. Nothing stops it at 0: a negative load is a backlog.
    """

    inflow = Input(0.0, "The rate entering.")
    outflow = Input(0.0, "The rate leaving.")
    load = Output(0.0, "The amount inside.", coupling=Coupling(integrates="inflow outflow"))
    initialValue = Parameter(0.0, "The load at the start.")

    start_inputs = ()

    def start(self) -> None:
        self.total = Total(self.initialValue)
        self.load = self.initialValue

    def step(self, dt: float) -> None:
        self.total.add((self.inflow - self.outflow) * dt)
        self.load = self.total.value

    def continuous_law(self) -> Law:
        from .laws.stock import StockLaw

        return StockLaw(self)

    @common.time_of_next_event("load next jumps")
    def timeOfNextEvent(self) -> float:
        return NEVER
