"""The step for a system that names none."""

import logging
from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import ceil, floor, gcd, inf, lcm, log10

from ..core.clock import NEGLIGIBLE, NEVER
from ..core.errors import InputError
from ..core.model import Model
from ..core.variables import Role
from .couplings import Couplings
from .graph import loops
from .network import Network, read
from .ports import Port

log = logging.getLogger("fmu_components")

FEWEST_STEPS = 100
"""For a smooth plot."""
FINE, COARSE = 100, 10
"""Steps in a loop's time. Holding a value delays it by half a step, so these add 0.5% and 5% to that time."""
ENOUGH_FOR_MEANS = 20
"""Where every value is handed on as its mean, none is late, and the error falls with the square of the step."""
AFFORDABLE_STEPS, MOST_STEPS = 1_000_000, 10_000_000
"""Fine steps are taken while a run takes seconds, and coarse ones while it takes minutes."""

_POWER_ROUNDS = 60


def default_step(couplings: Couplings, length: float) -> float:
    """A power of ten that resolves the run and its loops, or a step that a component declares."""
    models = [component.model for component in couplings.network.components.values()]
    fixed = [Fraction(str(step)) for model in models if (step := _declared_step(model))]
    wanted = [power_of_ten(length / FEWEST_STEPS), *(model.longest_step or inf for model in models)]
    if any(not model.can_vary_step and _declared_step(model) for model in models):  # no rows between its steps
        del wanted[0]
    exact = (couplings.averaged, couplings.averaged_columns, couplings.sloped, dict(couplings.halfway))
    held = set(couplings.smooth).difference(*exact)
    fine = ENOUGH_FOR_MEANS if couplings.smooth and not held else FINE
    for time, needs_steps in (*_loop_times(couplings), *_resolved_times(couplings.network)):
        affordable = min(max(time / fine, length / AFFORDABLE_STEPS), time / COARSE)
        # A plain ring is exact at any step, and is quickest at one within its delay.
        wanted.append(power_of_ten(affordable if needs_steps else max(time, length / AFFORDABLE_STEPS)))
    if fixed:
        common = Fraction(gcd(*(step.numerator for step in fixed)), lcm(*(step.denominator for step in fixed)))
        return _fitted(min(wanted), common if common * FINE >= min(fixed) else min(fixed), len(models) == 1)
    if length / min(wanted) <= MOST_STEPS * (1 + NEGLIGIBLE):
        return min(wanted)
    step = 10 * power_of_ten(length / MOST_STEPS * (1 - NEGLIGIBLE) ** 2)
    log.warning("the system asks for steps of %g, but gets %g since the run is long. Set step_size", min(wanted), step)
    return step


def _declared_step(model: Model) -> float | None:
    """The step of which it takes only multiples."""
    return model.internal_step if model.can_vary_step else model.longest_step or model.internal_step


def _fitted(wanted: float, common: Fraction, is_alone: bool) -> float:
    """The longest step up to `wanted` that is a multiple of `common`, or else divides it."""
    if is_alone or wanted * (1 + NEGLIGIBLE) >= common:
        return float(common * max(1, floor(wanted / common + NEGLIGIBLE)))
    return float(common / ceil(common / wanted - NEGLIGIBLE))


def own_steps(network: Network, step_size: float, length: float) -> dict[str, float]:
    """Those of the components that do not take just any step."""
    steps = {}
    for name, component in network.components.items():
        model, shown = component.model, name or component.model.name
        if own := _declared_step(model) or (not model.can_vary_step and step_size):
            if not (model.can_vary_step or _is_whole(length / own)):
                stop = network.clock.start + length
                raise InputError(
                    f"{shown} takes only equal steps, and none ends at time {stop:g}. They are {own:g} long"
                )
            steps[name] = own
    return steps


def _is_whole(number: float) -> bool:
    return abs(number - round(number)) <= 1e-6 + NEGLIGIBLE * number


def power_of_ten(limit: float) -> float:
    """The largest one up to a limit."""
    return float(f"1e{floor(log10(limit) + NEGLIGIBLE / 10)}")


def _loop_times(couplings: Couplings) -> Iterator[tuple[float, bool]]:
    """For each loop its longest delay, and whether its results depend on the step."""
    network = couplings.network
    delays: dict[str, float] = {}
    for source in network.sources.values():
        delay = network.declared(source, network.variable(source).coupling.delay, 0.0)
        known = (each for each in (delays.get(source.component), delay) if each and each < NEVER)
        delays[source.component] = min(known, default=0.0)  # the quickest lane sets the pace
    followers: dict[str, list[str]] = {}
    for start, end in network.edges:
        followers.setdefault(start, []).append(end)
    tangles = loops(network.components, network.edges)
    while tangles:
        tangle = tangles.pop()
        slowest = max(tangle, key=delays.__getitem__)
        if delays[slowest]:
            yield delays[slowest], slowest in couplings.stirred | couplings.echoing or not couplings.conserve
            rest = [name for name in tangle if name != slowest]
            tangles += loops(rest, [(start, end) for start in rest for end in followers[start]])
    if rate := _fastest_rate(network):
        yield 1 / rate, True


def _resolved_times(network: Network) -> Iterator[tuple[float, bool]]:
    """Those of the blocks that act late on a delay time which changes, at its start and in the table."""
    for port in network.driven:
        role = network.components[port.component].model.roles.get(Role.RESOLVED_TIME)
        if role and network.variable(port).coupling.changes:
            cells = network.feed.columns[port].cells if port in network.feed.columns else ()
            times = (network.get(Port(port.component, role)), min(filter(None, cells), default=0.0))
            yield from ((time, True) for time in times if time > 0)


def _fastest_rate(network: Network) -> float:
    """How quickly the stocks act on one another at the start: a bound on the eigenvalues of their Jacobian."""
    stocks = [port for port in dict.fromkeys(network.sources.values()) if network.variable(port).coupling.integrates]
    present = network.present_values()
    rates = [
        [
            network.slot(port.component, name, writing=True)
            for name in network.variable(port).coupling.integrates.split()
        ]
        for port in stocks
    ]

    def flows() -> list[list[float]]:
        network.run(present)
        return [list(map(read, slots)) for slots in rates]

    base, slopes = flows() if stocks else [], list[tuple[int, int, float]]()
    lanes = [int(network.lane(port) or 0) for port in stocks]
    for causes in _batches(network, stocks, lanes):
        slots = {cause: network.slot(*stocks[cause]) for cause in causes.values()}
        levels = {cause: read(slot) for cause, slot in slots.items()}
        nudges = {cause: 1e-6 * (abs(level) or 1.0) for cause, level in levels.items()}
        for cause, slot in slots.items():
            setattr(slot.holder, slot.attribute, levels[cause] + nudges[cause])
        for effect, (before, after) in enumerate(zip(base, flows())):
            if before != after:
                cause = causes.get(lanes[effect], next(iter(slots)))
                slopes.append((effect, cause, sum(abs(new - old) for old, new in zip(before, after)) / nudges[cause]))
        for cause, slot in slots.items():
            setattr(slot.holder, slot.attribute, levels[cause])
    return _spectral_radius(slopes, len(stocks)) if slopes and flows() else 0.0


def _batches(network: Network, stocks: list[Port], lanes: list[int]) -> Iterable[dict[int, int]]:
    """The stocks to nudge together, by their lanes. Lanes seldom act on any but their neighbours."""
    batches: dict[object, dict[int, int]] = {}
    for index, (port, lane) in enumerate(zip(stocks, lanes)):
        array = network.components[port.component].model.lane_of(port.variable)[0]
        batches.setdefault((port.component, array, lane % 3), {})[lane] = index
    return batches.values()


def _spectral_radius(entries: list[tuple[int, int, float]], size: int) -> float:
    """That of a matrix with no negative entries, from how much it stretches a vector on average."""
    vector, growth = [1.0] * size, 0.0
    for _ in range(_POWER_ROUNDS):
        image = [0.0] * size
        for row, column, value in entries:
            image[row] += value * vector[column]
        if not (largest := max(image)):
            return 0.0
        vector, growth = [value / largest for value in image], growth + log10(largest)
    return float(10 ** (growth / _POWER_ROUNDS))
