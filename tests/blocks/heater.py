"""A slave that knows nothing of fmu-components, with the habits of PythonFMU's users."""

from pythonfmu import Boolean, DefaultExperiment, Fmi2Causality, Fmi2Slave, Fmi2Variability, Integer, Real


class Vessel:
    def __init__(self):
        self.mass = 1.0


class Heater(Fmi2Slave):
    default_experiment = DefaultExperiment(start_time=0, stop_time=4, step_size=0.5)

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.modelName = "WaterHeater"
        self.power, self.temperature, self.stop, self.steps, self.is_on = 0.0, 20.0, 0.0, 0, True
        self.tank, self.pending = Vessel(), [0.0]
        self.register_variable(Real("power", causality=Fmi2Causality.input))
        self.register_variable(Real("tank.mass", causality=Fmi2Causality.parameter))
        self.register_variable(Boolean("is_on", causality=Fmi2Causality.parameter))
        self.register_variable(Real("temperature", start=20.0, causality=Fmi2Causality.output))
        self.register_variable(Real("stop", causality=Fmi2Causality.output))
        self.register_variable(Integer("steps"))
        self.register_variable(Real("volts", variability=Fmi2Variability.constant, getter=lambda: 230))

    def to_xml(self, *arguments):
        root = super().to_xml(*arguments)
        root.find("ModelVariables/*[@name='power']/Real").set("unit", "W")
        return root

    def setup_experiment(self, start_time, stop_time, tolerance):
        self.stop = stop_time or 0.0

    def do_step(self, current_time, step_size):
        self.pending.append(self.power * step_size * self.is_on)
        self.temperature += self.pending.pop(0) / self.tank.mass
        self.steps += 1
        return True
