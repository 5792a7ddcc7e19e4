"""The entity examples as SimPy models, written from their descriptions."""

from random import Random

import numpy as np
import simpy


def bank(seed):
    random, env = Random(seed), simpy.Environment()
    tellers, machines = simpy.Resource(env, 3), simpy.Resource(env, 2)
    times, waits, gave_up = [], [], []

    def customer():
        came = env.now
        if random.random() < 0.4:
            with machines.request() as machine:
                yield machine
                yield env.timeout(random.triangular(1, 4, 2))
            if random.random() < 0.8:
                times.append(env.now - came)
                return
        with tellers.request() as teller:
            if teller not in (yield teller | env.timeout(15)):
                gave_up.append(came)
                return
            yield env.timeout(next(t for t in iter(lambda: random.gauss(5, 3), None) if 1 <= t <= 20))
        times.append(env.now - came)

    def call():
        came = env.now
        with tellers.request() as teller:
            yield teller
            waits.append(env.now - came)
            yield env.timeout(random.uniform(1, 5))

    def arrivals(process, peak, rate):
        while True:  # by thinning
            yield env.timeout(random.expovariate(peak))
            if random.random() * peak < rate(env.now):
                env.process(process())

    env.process(arrivals(customer, 1.1, lambda t: 0.5 if t < 180 else 1.1 if t < 300 else 0.6 if t < 480 else 0))
    env.process(arrivals(call, 0.1, lambda t: 0.1))
    env.run(510)
    return {
        "out.count": len(times),
        "out.meanTimeInSystem": np.mean(times),
        "out.p90TimeInSystem": np.percentile(times, 90),
        "line.timedOut": len(gave_up),
        "phone.meanWaitingTime": np.mean(waits),
    }


def production_line(random, arrivals, stop_time, warm_up=0):
    """`arrivals` are the parts' times. `random` gives the press's, the test's, the verdict, and the failures."""
    env = simpy.Environment()
    pile, buffer = simpy.Store(env), simpy.Store(env, 3)
    rack, oven = simpy.Container(env, 6), simpy.Resource(env)
    state, shipped, racked = {"up": env.event().succeed(), "work": None, "full": env.event()}, [], []

    def blanks():
        for number, time in enumerate(arrivals, 1):
            yield env.timeout(time - env.now)
            pile.put({"id": number, "made": env.now, "passes": 1})

    def press():
        while True:
            part = yield pile.get()
            left = random.press(part)
            while left:
                yield state["up"]
                began, state["work"] = env.now, env.active_process
                try:
                    yield env.timeout(left)
                    left = 0
                except simpy.Interrupt:
                    left -= env.now - began
                state["work"] = None
            yield buffer.put(part)

    def failures():
        while True:
            yield env.timeout(random.uptime())
            state["up"] = env.event()
            if state["work"]:
                state["work"].interrupt()
            yield env.timeout(random.repair())
            state["up"].succeed()

    def test():
        while True:
            part = yield buffer.get()
            yield env.timeout(random.test(part))
            if random.fails(part):
                pile.put({**part, "passes": part["passes"] + 1})
                continue
            yield rack.put(1)
            racked.append(part)
            if len(racked) == 1:
                env.process(load(full := env.event()))
                state["full"] = full
            elif len(racked) == 6:
                state["full"].succeed()

    def load(full):
        yield full | env.timeout(30)
        with oven.request() as place:
            yield place
            parts, racked[:] = racked[:], []
            rack.get(len(parts))
            yield env.timeout(16)
        shipped.extend(
            (part["id"], env.now, env.now - part["made"], part["passes"]) for part in parts if env.now >= warm_up
        )

    for process in (blanks, press, failures, test):
        env.process(process())
    env.run(stop_time)
    return np.array(shipped)
