"""A bank and a line against SimPy and Cimba, which compiles a model for an engine in C. Each gives the mean stay."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import Any

import cimba
import simpy
from harness import faster, fastest, heading, row, seconds
from networks import BUFFER, STATIONS, chain, simpy_line

from fmu_components import System, simulate

ARRIVALS, TO_MACHINES, ON_TO_TELLERS = 0.8, 0.4, 0.2


def bank(customers: int) -> System:
    """Two machines and three tellers. Some customers need both."""
    components = {
        "door": ("EntitySource", {"interarrivalTime": f"exponential({ARRIVALS})"}),
        "errand": ("EntitySelect", {"probabilities": f"{TO_MACHINES} {1 - TO_MACHINES}"}),
        "machines": ("EntityService", {"capacity": 2, "delayTime": "uniform(1, 4)"}),
        "more": ("EntitySelect", {"probabilities": f"{ON_TO_TELLERS} {1 - ON_TO_TELLERS}"}),
        "tellers": ("EntityService", {"capacity": 3, "delayTime": "uniform(1, 8)"}),
        "out": ("EntitySink", {}),
    }
    links = ["door => errand", "errand[1] => machines", "errand[2] => tellers", "machines => more"]
    links += ["more[1] => tellers", "more[2] => out", "tellers => out"]
    specs = {name: {"block": block, "parameters": values} for name, (block, values) in components.items()}
    return System(specs, links, stop_time=customers / ARRIVALS)


def simpy_bank(stop_time: float) -> float:
    random, env, stays = Random(1), simpy.Environment(), []
    machines, tellers = simpy.Resource(env, 2), simpy.Resource(env, 3)

    def customer() -> Iterator[Any]:
        came, needs_teller = env.now, True
        if random.random() < TO_MACHINES:
            with machines.request() as machine:
                yield machine
                yield env.timeout(random.uniform(1, 4))
            needs_teller = random.random() < ON_TO_TELLERS
        if needs_teller:
            with tellers.request() as teller:
                yield teller
                yield env.timeout(random.uniform(1, 8))
        stays.append(env.now - came)

    def door() -> Iterator[Any]:
        while True:
            yield env.timeout(random.expovariate(ARRIVALS))
            env.process(customer())

    env.process(door())
    env.run(stop_time)
    return sum(stays) / len(stays)


class CimbaBank(cimba.Model):
    at_machines: cimba.Store[float]
    at_tellers: cimba.Store[float]
    stays: cimba.Dataset
    stay: cimba.Output[float]

    @cimba.process
    def door(self):
        while True:
            cimba.hold(cimba.random.exponential(1 / ARRIVALS))
            if cimba.random.uniform(0.0, 1.0) < TO_MACHINES:
                self.at_machines.put(cimba.now())
            else:
                self.at_tellers.put(cimba.now())

    @cimba.process(copies=2)
    def machine(self):
        while True:
            came = self.at_machines.get()
            cimba.hold(cimba.random.uniform(1.0, 4.0))
            if cimba.random.uniform(0.0, 1.0) < ON_TO_TELLERS:
                self.at_tellers.put(came)
            else:
                self.stays.record(cimba.now() - came)

    @cimba.process(copies=3)
    def teller(self):
        while True:
            came = self.at_tellers.get()
            cimba.hold(cimba.random.uniform(1.0, 8.0))
            self.stays.record(cimba.now() - came)

    @cimba.on_end
    def measure(self):
        self.stay = self.stays.sample_mean()


class CimbaMachine(cimba.Model):
    before: cimba.Store[float]
    after: cimba.Ref["CimbaMachine"] | None
    stays: cimba.Dataset
    stay: cimba.Output[float]

    @cimba.process
    def work(self):
        while True:
            made = self.before.get()
            cimba.hold(cimba.random.exponential(1.0))
            if self.after is None:
                self.stays.record(cimba.now() - made)
            else:
                self.after.before.put(made)

    @cimba.on_end
    def measure(self):
        self.stay = self.stays.sample_mean() if self.after is None else 0.0


class CimbaLine(cimba.Model):
    machines: list[CimbaMachine]

    def __init__(self):
        self.machines = [CimbaMachine() for _ in range(STATIONS)]
        for machine, after in zip(self.machines, [*self.machines[1:], None]):
            machine.after = after
        for machine in self.machines[1:]:
            machine.before = cimba.Store(capacity=BUFFER)

    @cimba.process
    def source(self):
        while True:
            cimba.hold(cimba.random.exponential(1 / 0.55))
            self.machines[0].before.put(cimba.now())


def in_cimba(kind: type, stop_time: float) -> float:
    model = kind()
    results = cimba.Experiment(model, window=cimba.Window(duration=stop_time), seed=1).run(workers=1)
    return float(results[model.machines[-1] if kind is CimbaLine else model].stay.values.mean())


def line(entities: int) -> System:
    work = {"delayTime": "exponential(1)"}
    return chain(0.55, [("EntityService", work), *[("EntityService", {**work, "queueCapacity": BUFFER})] * 4], entities)


def against_cimba() -> None:
    title = "A bank and a line, seconds; Cimba's first run includes compiling"
    heading(title, "model", "`simulate`", "SimPy", "result", "Cimba, first", "again", "result, again")
    models: list[tuple[str, Callable[[int], System], Callable[[float], float], type]] = [
        ("a bank", bank, simpy_bank, CimbaBank),
        ("a line of five", line, simpy_line, CimbaLine),
    ]
    for label, make, in_simpy, kind in models:
        compiling = seconds(partial(in_cimba, kind, 10.0))
        for entities in (500, 200_000):
            system = make(entities)
            peers = (partial(in_simpy, system.stop_time), partial(in_cimba, kind, system.stop_time))
            stay = simulate(system)[-1][f"{list(system.components)[-1]}.meanTimeInSystem"]
            assert entities < 1000 or all(abs(peer() / stay - 1) < 0.1 for peer in peers)
            a, b, c = fastest(*(partial(seconds, each) for each in (partial(simulate, system), *peers)), repeats=3)
            row(f"{label}, {entities:,} entities", a, b, faster(a, b, 2), compiling + c, c, faster(a, c, 2))
