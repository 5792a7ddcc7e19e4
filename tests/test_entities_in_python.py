import sys
from math import inf

import pytest
from pytest import approx

from fmu_components import InputError, SimulationError
from fmu_components.kernels.entities import (
    Batch,
    Delay,
    Discipline,
    Pool,
    Queue,
    Select,
    Service,
    Sink,
    Source,
    Unbatch,
)


def test_any_object_with_a_callable_delay_and_callbacks():
    events = []

    def note(kind):
        return lambda entity: events.append((kind, entity, service.now))

    service = Service(len, on_enter=note("enter"), on_exit=note("exit"), on_remove=note("remove"))
    ids = [service.enter(word, time) for time, word in enumerate(["four", "to", "gone"])]
    assert service.remove(ids[2]) == "gone"
    service.advance(10)
    assert events == [
        ("enter", "four", 0),
        ("remove", "gone", 2),
        ("exit", "four", 4),
        ("enter", "to", 4),
        ("exit", "to", 6),
    ]
    assert service.statistics().waiting_time == approx((1.5, 0, 3, 1.5))


def test_stations_chain_through_callbacks():
    second = Delay(2, inf)
    first = Delay(1, inf, on_exit=lambda entity: second.enter(entity, first.now))
    source = Source(lambda: 1.0, on_exit=lambda entity: first.enter(entity, source.now))
    for station in (source, first, second):
        station.advance(10)
    assert (source.departures, first.departures, second.departures) == (10, 9, 7)


def test_linked_stations_share_a_calendar():
    crew, done = Pool(1), []
    source = Source.from_log([1, 1, 2, 2.5], ["a", "bb", "cc", "d"])
    route = source.to(Select(len))
    rack, sink = Batch(2), Sink(on_enter=lambda name: done.append((name, source.now)))
    for work in (1, 2):
        route.to(Service(work, pool=crew)).to(rack)
    rack.to(Delay(0.5)).to(Unbatch()).to(sink)
    source.advance(10)
    assert done == [("a", 4.5), ("bb", 4.5), ("cc", 7.5), ("d", 7.5)]
    assert sink.time_in_system()[:3] == (4.375, 3.5, 5.5) and sink.percentile(50) == 4.25


def test_a_deadlock_and_a_late_link_are_refused():
    first, second = Delay(1, name="press"), Delay(1, name="test")
    first.to(second).to(first)
    first.enter("a"), second.enter("b")
    with pytest.raises(InputError, match="link all stations before"):
        Queue().to(first)
    with pytest.raises(SimulationError, match="deadlock: press waits for test, which waits for press"):
        first.advance(2)


def test_steering():
    delay = Delay(inf, 2, path=[(0, 0), (10, 0)])
    held, other = delay.enter("held"), delay.enter("other")
    delay.advance(3)
    delay.finish(held)
    assert [tuple(visit) for visit in delay.entities()] == [(other, "other", 3, inf, (0, 0))]


def test_a_failing_delay_function_loses_nothing():
    removed = []
    delay = Delay(lambda entity: entity, on_remove=removed.append)
    with pytest.raises(InputError, match="cannot be negative"):
        delay.enter(-1)
    assert (removed, delay.arrivals, delay.removed, delay.size) == ([-1], 1, 1, 0)


def test_bad_calls_are_refused():
    delay = Delay()
    delay.enter("a", 5)
    for call, text in (
        (lambda: delay.enter("b"), "full"),
        (lambda: delay.advance(4), "time = 4"),
        (lambda: delay.remove(7), "no entity with id 7"),
        (lambda: Delay(1, -1), "capacity = -1"),
    ):
        with pytest.raises(InputError, match=text):
            call()
    assert (delay.arrivals, delay.size) == (1, 1)


@pytest.mark.parametrize(
    "make",
    [lambda: Delay(1e9, inf), lambda: Service(1e9), lambda: Queue(inf, discipline=Discipline.Priority, priority=float)],
)
def test_neither_a_step_nor_a_removal_scans_the_entities(make):
    def work(count):
        station, lines = make(), []
        station.departure_limit = 0
        for entity in range(count):
            station.enter(entity)
        station.advance(1)
        station.remove(count)  # the first removal makes an index

        def trace(*event):
            lines.append(event)
            return trace

        sys.settrace(trace)
        station.remove(count // 2)
        station.enter(0, 2)
        station.entrance.promise()
        sys.settrace(None)
        return len(lines)

    assert work(20_000) < 2 * work(20)
