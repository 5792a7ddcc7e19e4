"""What the blocks show at the start and at the end of a run, whatever is recorded."""

from contextlib import suppress

from ..core.errors import SimulationError
from ..engine.network import Network
from ..engine.ports import Port
from ..systems.plan import Plan
from .signals import stem


class Readings:
    """Each reading is the sum over a variable's exits or lanes. It is 0 for a variable that a block does not have."""

    def __init__(self, plan: Plan) -> None:
        self.network: Network | None = None
        self.elements: dict[tuple[str, str], list[Port]] = {}
        for component, model in plan.models.items():
            for name in model.variables if model.is_block else ():
                self.elements.setdefault((component, stem(name)), []).append(Port(component, name))
        self.first_loads: dict[str, float] = {}

    def begin(self, network: Network) -> None:
        self.network = network
        self.first_loads = {name: self.last(name, "load") for name, variable in self.elements if variable == "load"}

    def has(self, component: str, variable: str) -> bool:
        return self.network is not None and (component, variable) in self.elements

    def last(self, component: str, variable: str) -> float:
        return sum(map(self.of, self.elements.get((component, variable), ())))

    def of(self, port: Port) -> float:
        """The value of one variable, or NaN if its component has failed and does not tell."""
        with suppress(SimulationError):
            if self.network:
                return float(self.network.get(port))
        return float("nan")
