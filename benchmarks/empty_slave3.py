from typing import Any

from pythonfmu3 import Float64, Fmi3Causality, Fmi3Slave, Fmi3Variability


class EmptySlave3(Fmi3Slave):
    """PureDelay's ports, and no work, as a PythonFMU3 slave."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        causalities = {"time": "independent", "inflow": "input", "u": "input", "outflow": "output", "load": "output"}
        for name, causality in causalities.items():
            setattr(self, name, 0.0)
            facts = {"causality": Fmi3Causality[causality], "variability": Fmi3Variability.continuous}
            self.register_variable(Float64(name, **facts))

    def do_step(self, current_time: float, step_size: float) -> bool:
        return True
