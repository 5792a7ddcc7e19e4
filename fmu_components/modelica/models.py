"""The model for a block, written from its declarations."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ..core.variables import FOR_MASTERS, MAX_INTEGER, Role, Variable
from ..fmi.carrier import model_name
from ..fmi.description import summary
from ..packaging.documentation import paragraphs
from ..slave.component import SlaveComponent
from ..slave.law import has_law
from ..slave.widths import lone_variables
from .text import attributes, class_annotation, literal, placement, quoted, type_of

_GROUPS = {
    'group = "Delay time"': "delayTime hasConstantDelayTime minDelayTime maxDelayTime",
    'group = "Start"': "init initialValue hasExogenousHistory history",
    'group = "Entities"': "entity.*",
    'tab = "Advanced", group = "Commands"': "command*",
    'tab = "Advanced", group = "Sampling"': "communicationStep samplingPeriod interpolate delayTimeChanges",
    'tab = "Advanced", group = "Log"': "strict keepJournal",
}
_PICTURES = {"DelayN": "stages", "SmoothN": "stages", "PlugFlow": "pipe", "Stock": "stock", "Formula": "other"}
_CONNECTED = "outflow load y y_reverse splitOutflow* size count"
"""The outputs of our own blocks that get a connector. The others are plain variables."""
_LINKED = "arrivals entitiesIn departureLimit*"
"""The inputs that an entity port has."""


def _matches(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns.split())


def _library_name(variable: Variable) -> str:
    """As the importer names it, but `weights_1` for `weights_1_`."""
    return model_name(variable.name).removesuffix("_" if variable.name.endswith("]") else "")


@dataclass
class _Model:
    """A model as it is put together. A variable goes by its lone name, and with lanes it is an array."""

    component: SlaveComponent
    has_settings: bool = False
    """Whether `init` defaults to that of the Business Simulation Library's `modelSettings`."""
    public: list[str] = field(default_factory=list)
    protected: list[str] = field(default_factory=list)
    equations: list[str] = field(default_factory=list)
    modifiers: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        kind = type(self.component.slave)
        self.lone = {v.name: v for v in lone_variables(self.component.slave, self.component.model)}
        self.is_ours, self.is_continuous = kind.__module__.startswith("fmu_components."), has_law(kind)
        self.has_entities = Role.WARM_UP in self.component.model.roles
        self.fmu = next(name for name in ("fmu", "fmu_", "fmu__") if name not in self.lone)
        if self.has_settings:
            self.protected.append("outer Interfaces.ModelSettings modelSettings;")
        for variable in self.variables("parameter"):
            self.add_parameter(variable)
            for index, each in self.lanes(variable):
                self.modifiers.append(f"final {model_name(each.name)} = {self.passed(variable)}{index}")

    def lanes(self, variable: Variable) -> list[tuple[str, Variable]]:
        """Each of the FMU's variables behind it, with its index."""
        model = self.component.model
        if variable.name in model.variables:
            return [("", variable)]
        return [(f"[{lane}]", model.variables[name]) for lane, name in enumerate(model.arrays[variable.name], 1)]

    def size(self, variable: Variable) -> str:
        """What follows its name in a declaration."""
        return self.lanes(variable)[-1][0]

    def start(self, variable: Variable) -> str:
        """Its start value as a literal."""
        starts = ", ".join(literal(variable, each.start) for _, each in self.lanes(variable))
        return f"{{{starts}}}" if self.size(variable) else starts

    def passed(self, parameter: Variable) -> str:
        """What the FMU gets for a parameter. An attribute's connector counts whatever the entities bring."""
        inputs = [v for v in self.variables("input") if v.name.startswith("entity.") and parameter.name == "overrides"]
        used = (f'(if use_{_library_name(v)}_in then " {v.name.removeprefix("entity.")}" else "")' for v in inputs)
        return " + ".join([_library_name(parameter), *used])

    def variables(self, causality: str) -> list[Variable]:
        """Those that are for users."""
        shown = (v for v in self.lone.values() if not v.name.startswith(FOR_MASTERS))
        return [v for v in shown if v.causality == causality and not (v.role == Role.EVENT_TIME and self.is_continuous)]

    def inner(self, variable: Variable) -> str:
        """Its name in the imported model that this one holds."""
        return f"{self.fmu}.{model_name(variable.name)}"

    def add_parameter(self, variable: Variable, enabled: str = "") -> None:
        """A parameter, whose field in the dialog is grey unless the condition `enabled` holds."""
        group = next((group for group, names in _GROUPS.items() if _matches(variable.name, names)), 'group = "General"')
        if variable.name == "delayTime" and "hasConstantDelayTime" in self.component.model.variables:
            enabled = "hasConstantDelayTime"
        dialog = f"{group}, enable = {enabled}" if enabled else group
        description = quoted(variable.description + (f" [{variable.unit}]" if variable.unit not in ("", "s") else ""))
        size, default = self.size(variable), self.start(variable)
        if self.has_settings and variable.name == "init" and "init" not in self.component.values:
            default = "modelSettings.init"
        declared = f"{type_of(variable)} {_library_name(variable)}{size}{attributes(variable, is_array=bool(size))}"
        self.public.append(f"parameter {declared} = {default} {description} annotation(Dialog({dialog}));")

    def add_input(self, variable: Variable, place: str, *, is_optional: bool) -> None:
        """A connector, which is there only while it is used. An optional one has a parameter to stand in for it."""
        name, size, fallback = _library_name(variable), self.size(variable), self.start(variable)
        inners = [(index, self.inner(each)) for index, each in self.lanes(variable)]
        inner = "{" + ", ".join(each for _, each in inners) + "}" if size else inners[0][1]
        used = f"not {variable.unless}" if variable.unless in self.component.model.variables else ""
        if is_optional:
            name, used, fallback = f"{name}_in", f"use_{name}_in", name
            self.add_parameter(variable, f"not {used}")
            about = quoted(f"True: take {fallback} from the connector {name}.")
            dialog = 'Dialog(tab = "Advanced", group = "Connectors"), choices(checkBox = true), Evaluate = true'
            self.public.append(f"parameter Boolean {used} = false {about} annotation({dialog});")
        if variable.type == "String" or variable.choices:  # the importer gives these no connector
            self.public.append(f"input {type_of(variable)} {name}{size} = {fallback} {quoted(variable.description)};")
            self.equations.append(f"{inner} = {name};")
            return
        about = quoted(variable.description)
        self.public.append(f"Interfaces.{variable.type}Input {name}{size}{used and ' if '}{used} {about} {place};")
        self.equations += [f"connect({name}{index}, {each});" for index, each in inners]
        if used:
            self.equations.append(f"if not ({used}) then {inner} = {fallback}; end if;")
        if self.is_continuous and not any(variable.name in v.feedthrough for v in self.lone.values()):
            state, each = f"integral_{_library_name(variable)}", "each " if size else ""
            self.protected.append(
                f'Real {state}{size}({each}start = 0, {each}fixed = true) "Makes the solver resolve this input";'
            )
            self.equations.append(f"der({state}) = {inner};")

    def add_outputs(self) -> None:
        """A connector for each main output, and a plain variable for each other one."""
        outputs = [v for v in self.variables("output") if v.type != "String" and not v.choices]
        connected = [v for v in outputs if not self.is_ours or _matches(v.name, _CONNECTED)]
        for variable in outputs:
            name, about = _library_name(variable) + self.size(variable), quoted(variable.description)
            if variable in connected:
                y = _spread(connected.index(variable) + self.has_entities, len(connected) + self.has_entities)
                self.public.append(f"Interfaces.{variable.type}Output {name} {about} {placement(110, y)};")
            else:
                self.public.append(f"output {variable.type} {name} {about};")
            self.equations += [
                f"{_library_name(variable)}{at} = {self.inner(each)};" for at, each in self.lanes(variable)
            ]

    def add_entity_ports(self) -> None:
        """The exits and the entrance. Credit goes back through `pre`, which breaks the loop of Integers."""
        fmu, variables = self.fmu, self.component.model.variables
        limits = [variable for name, variable in variables.items() if name.startswith("departureLimit")]
        for index, limit in enumerate(limits):
            place = placement(110, _spread(index, len(limits)))
            exit = f"exit{index + 1}" if "[" in limit.name else "exit"
            ending = model_name(limit.name).removeprefix("departureLimit")
            self.public.append(f'Interfaces.EntityExit {exit} "Unconnected, all may leave." {place};')
            self.equations += [
                f"{exit}.count = {fmu}.departures{ending}; {exit}.entities = {fmu}.entitiesOut{ending};",
                f"if cardinality({exit}) == 0 then {exit}.credit = {limit.start}; end if;",
                f"{self.inner(limit)} = if initial() then 0 else pre({exit}.credit);",
            ]
        rejects = f"if rejectWhenFull then {MAX_INTEGER} else " * ("rejectWhenFull" in variables)
        if "arrivals" in variables:
            self.public.append(f'Interfaces.EntityEntrance entrance "Connect an exit." {placement(-110, 0)};')
            self.equations.append(
                f"{fmu}.arrivals = entrance.count; {fmu}.entitiesIn = entrance.entities; "
                f"entrance.credit = {rejects}{fmu}.credit;"
            )

    def text(self, *more: str) -> str:
        """The whole model, with `more` paragraphs of documentation."""
        name = self.component.model.name
        picture = _PICTURES.get(name, "entities" if self.has_entities else "delay") if self.is_ours else "other"
        return "\n".join(
            [
                f"model {name} {quoted(summary(type(self.component.slave)))}",
                *(f"  {line}" for line in self.public),
                "protected",
                f"  Imported.{name}_me_FMU {self.fmu}({', '.join(self.modifiers)});",
                *(f"  {line}" for line in self.protected),
                "equation",
                *(f"  {line}" for line in self.equations),
                f"  {class_annotation(picture, name, [*paragraphs(self.component), *more])}",
                f"end {name};",
            ]
        )


def _spread(index: int, count: int) -> float:
    """Places along a side of the icon: the first in the middle, and the others on either side in turn."""
    return (index + 1) // 2 * (-1 if index % 2 else 1) * min(40.0, 120.0 / count)


def block_model(component: SlaveComponent, *, has_settings: bool = False) -> str:
    """A model with signal connectors. Of our own blocks only the first input is always one."""
    model = _Model(component, has_settings)
    inputs = [v for v in model.variables("input") if not (model.has_entities and _matches(v.name, _LINKED))]
    main = next((v for v in inputs if not v.unless and not v.name.startswith("weights")), None)
    inputs.sort(key=lambda variable: variable is not main)
    if model.has_entities:
        model.add_entity_ports()
    for index, variable in enumerate(inputs, model.has_entities):
        is_plain = not variable.unless and variable is not main and variable.role != Role.REQUIRED
        place = placement(_spread(index - 1, len(inputs)) * 1.5, 80, -90) if index else placement(-110, 0)
        model.add_input(variable, place, is_optional=model.has_entities or (model.is_ours and is_plain))
    model.add_outputs()
    return model.text()


def converter_model(component: SlaveComponent) -> str:
    """A signal delay as a converter of the Business Simulation Library, or nothing for any other block."""
    is_signal_delay = {"u", "y", "u_delayTime", "init"} <= component.model.variables.keys()
    return block_model(component, has_settings=True) if is_signal_delay else ""


def stock_model(component: SlaveComponent) -> str:
    """A material delay as a stock of the Business Simulation Library, or nothing for any other block."""
    variables = component.model.variables
    if not {"inflow", "outflow", "load", "samplingPeriod"} <= variables.keys() or "weights[1]" in variables:
        return ""
    model = _Model(component, has_settings=True)
    fmu = model.fmu
    model.public += [
        f'Interfaces.StockPort inflow "Connect all inflows here." {placement(-100, 0)};',
        f'Interfaces.DynamicStockPort outflow "Connect an OutflowDynamicStock here." {placement(100, 0)};',
        f'Interfaces.RealOutput y(stateSelect = StateSelect.always) "The amount inside." {placement(50, 80, 90)};',
        f'Interfaces.RealOutput y1 = y "The same." {placement(110, -45)};',
        f'Interfaces.RealOutput y2 = y "The same." {placement(-110, -45, 180)};',
    ]
    if "u" in variables:
        model.add_input(variables["u"], placement(-50, 80, -90), is_optional=False)
    model.equations += [
        f"{fmu}.inflow = inflow.rate; outflow.data = {fmu}.outflow;",
        "der(y) = inflow.rate + outflow.rate; inflow.stock = y;",
        "inflow.stopInflow = false; inflow.stopOutflow = true;",
        f"initial equation y = {fmu}.load;",
    ]
    return model.text("It goes between a flow and an OutflowDynamicStock or a SplitOutflowDynamicStock.")
