"""The step for a system that names none."""

import logging
from collections.abc import Iterator
from math import floor, inf, log10

from ..core.clock import NEGLIGIBLE, NEVER
from .couplings import Couplings
from .graph import loops
from .network import Network, read

log = logging.getLogger("fmu_components")

FEWEST_STEPS = 100
"""For a smooth plot."""
FINE, COARSE = 100, 10
"""Steps in a loop's time. Holding a value delays it by half a step, so these add 0.5% and 5% to that time."""
AFFORDABLE_STEPS, MOST_STEPS = 1_000_000, 10_000_000
"""Fine steps are taken while a run takes seconds, and coarse ones while it takes minutes."""

_POWER_ROUNDS = 60


def default_step(couplings: Couplings, length: float) -> float:
    """A power of ten that resolves the run and its loops, or a step that a component declares."""
    models = [component.model for component in couplings.network.components.values()]
    if fixed := [model.longest_step for model in models if model.longest_step and not model.can_vary_step]:
        return min(fixed)
    wanted = [_power_of_ten(length / FEWEST_STEPS), *(model.longest_step or inf for model in models)]
    for time, needs_steps in _loop_times(couplings):
        affordable = min(max(time / FINE, length / AFFORDABLE_STEPS), time / COARSE)
        # A plain ring is exact at any step, and is quickest at one within its delay.
        wanted.append(_power_of_ten(affordable if needs_steps else max(time, length / AFFORDABLE_STEPS)))
    if length / min(wanted) <= MOST_STEPS * (1 + NEGLIGIBLE):
        return min(wanted)
    step = 10 * _power_of_ten(length / MOST_STEPS * (1 - NEGLIGIBLE) ** 2)
    log.warning("the system asks for steps of %g, but gets %g since the run is long. Set step_size", min(wanted), step)
    return step


def _power_of_ten(limit: float) -> float:
    return float(f"1e{floor(log10(limit) + NEGLIGIBLE / 10)}")


def _loop_times(couplings: Couplings) -> Iterator[tuple[float, bool]]:
    """For each loop its longest delay, and whether its results depend on the step."""
    network = couplings.network
    delays: dict[str, float] = {}
    for source in network.sources.values():
        delay = network.declared(source, network.variable(source).coupling.delay, 0.0)
        delays[source.component] = max(delays.get(source.component, 0.0), delay if delay < NEVER else 0.0)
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
    for cause, port in enumerate(stocks):
        slot = network.slot(*port)
        level = read(slot)
        setattr(slot.holder, slot.attribute, level + (nudge := 1e-6 * (abs(level) or 1.0)))
        for effect, (before, after) in enumerate(zip(base, flows())):
            if before != after:
                slopes.append((effect, cause, sum(abs(new - old) for old, new in zip(before, after)) / nudge))
        setattr(slot.holder, slot.attribute, level)
    return _spectral_radius(slopes, len(stocks)) if slopes and flows() else 0.0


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
