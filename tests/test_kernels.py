"""The stepping kernels for material and signals, called directly, against exact arithmetic and SciPy."""

from fractions import Fraction
from itertools import pairwise
from math import exp
from random import Random

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.linalg import expm

from fmu_components.core.clock import NEVER
from fmu_components.kernels.material.belt import Belt
from fmu_components.kernels.material.initial_load import InitialLoad
from fmu_components.kernels.material.overlaps import Overlaps
from fmu_components.kernels.material.shipments import Shipments
from fmu_components.kernels.material.stages import Stages
from fmu_components.kernels.profile import Profile
from fmu_components.kernels.signals.pipe import Pipe
from fmu_components.kernels.signals.recording import Recording
from fmu_components.kernels.total import Total

SEEDS = pytest.mark.parametrize("seed", range(8))
TOLERANCE = 1e-12


def steps(seed, count=60):
    """Each step's start, end and input. Times are sixteenths, so that floats hold their sums exactly."""
    random, now, value = Random(seed), 0.0, 0.0
    for _ in range(count):
        value = random.choice([value, value, 0.0, float(random.randint(1, 9))])
        yield now, (now := now + random.randint(1, 12) / 16), value


def left_by(parcels, time):
    """Of parcels with a start, an end and a rate, the amount that has left."""
    return sum(rate * (min(end, time) - start) for start, end, rate in parcels if start < time)


def rate_at(parcels, time):
    return sum(rate for start, end, rate in parcels if start <= time < end)


def first_change(function, times):
    """The first of these times at which a function is not what it is at the earliest."""
    first, *later = sorted(times)
    return next((time for time in later if function(time) != function(first)), NEVER)


def assert_holds(store, parcels, began, initial):
    now, total = store.now, left_by(parcels, NEVER)
    assert store.outflow == approx(rate_at(parcels, now), abs=1e-12)
    assert store.released() == approx(left_by(parcels, now), abs=1e-11)
    assert store.load == approx(total - left_by(parcels, now), abs=1e-11)
    assert store.entered() == approx(total - initial, abs=1e-11)
    assert store.mean() * (now - began) == approx(left_by(parcels, now) - left_by(parcels, began), abs=1e-11)


@SEEDS
@pytest.mark.parametrize("can_drift", [False, True])
def test_shipments_keep_the_delay_that_they_entered_with(seed, can_drift):
    random, delay = Random(-seed), 2.0
    store, parcels = Shipments(6.0, [], 0.0, delay, can_drift=can_drift), [(0.0, delay, 3.0)]
    for began, until, rate in steps(seed):
        delay = random.choice([delay, delay, random.randint(1, 64) / 16])
        parcels.append((began + delay, until + delay, rate))
        foreseen = store.coming(until - began, rate, delay, False)
        store.advance(until, until - began, TOLERANCE, rate, delay, False)
        assert_holds(store, parcels, began, 6.0)
        assert foreseen == approx(store.mean(), abs=1e-11)


@SEEDS
@pytest.mark.parametrize("kind", [Shipments, Belt])
def test_a_pipeline_tells_its_next_jump(kind, seed):
    delay = Random(seed).randint(1, 64) / 16
    store, parcels = kind(4 * delay, [], 0.0, delay), [(0.0, delay, 4.0)]
    for began, until, rate in steps(seed):
        ahead = [*parcels, (began + delay, NEVER / 2, rate)]
        edges = [began, *(time for parcel in ahead for time in parcel[:2] if began < time < NEVER / 2)]
        due = first_change(lambda time, ahead=ahead: rate_at(ahead, time), edges)
        # While the initial load leaves, its end counts even if the same rate follows it.
        assert store.next_jump(rate, delay, False) == approx(min(due, delay) if began < delay else due)
        parcels.append((began + delay, until + delay, rate))
        store.advance(until, until - began, TOLERANCE, rate, delay, False)
        assert_holds(store, parcels, began, 4 * delay)


@pytest.mark.parametrize("slope", [-0.4, 0.25, 0.7])
@pytest.mark.parametrize("kind", [Shipments, Belt])
def test_a_drift_thins_or_thickens_the_outflow(kind, slope):
    store = kind(0.0, [], 6.0, 9.0, **({"can_drift": True} if kind is Shipments else {}))
    for step in range(640 if slope > 0 else 240):
        store.advance((step + 1) / 16, 1 / 16, TOLERANCE, 6.0, 9.0 + slope * step / 16, step > 0)
    assert store.outflow == approx(6 / (1 + slope) if kind is Shipments else 6 * (1 - slope))
    assert store.load + store.released() == approx(6 * store.now)


@SEEDS
def test_a_belt_lets_a_parcel_start_once_it_is_as_old_as_the_delay(seed):
    random, delay = Random(-seed), 2.0
    store, waiting, parcels = Belt(0.0, [], 0.0, delay), [], []
    for began, until, rate in steps(seed):
        old, delay = delay, random.choice([delay, delay, random.randint(16, 64) / 16])
        waiting.append((began, until, rate))
        while waiting and (waiting[0][0] + old < until or waiting[0][0] + delay <= until):
            entered, ended, carried = waiting.pop(0)
            start = min(entered + old, until)
            parcels.append((start, start + ended - entered, carried))
        store.advance(until, until - began, TOLERANCE, rate, delay, False)
        assert_holds(store, parcels + [(a + 99, b + 99, rate) for a, b, rate in waiting], began, 0.0)


@SEEDS
def test_overlaps_add_their_rates(seed):
    random, overlaps, parcels = Random(-seed), Overlaps(), []
    for began, until, rate in steps(seed):
        start = began + random.randint(0, 40) / 16
        parcels.append((start, end := start + random.randint(1, 40) / 16, rate))
        overlaps.add(start, end, rate, rate * (end - start))
        expected = left_by(parcels, until) - left_by(parcels, began)
        assert overlaps.coming(began, until - began, TOLERANCE) == expected
        assert overlaps.advance(began, until, until - began, TOLERANCE) == expected
        assert overlaps.outflow() == rate_at(parcels, until)


def test_a_small_rate_outlasts_a_huge_one():
    overlaps = Overlaps()
    overlaps.add(0.0, 9.0, 0.1, 0.9)
    overlaps.add(1.0, 2.0, 1e18, 1e18)
    overlaps.advance(0.0, 3.0, 3.0, TOLERANCE)
    assert overlaps.outflow() == 0.1


def test_an_initial_load_leaves_along_its_profile():
    times, rates = [0.5, 2.0, 3.0, 4.01], [1.0, 3.0, 3.0, 0.0]
    load, scale = InitialLoad(10.0, list(zip(times, rates))), 10 / np.trapezoid(rates, times)
    for began, until in pairwise(np.arange(0, 5, 0.37)):
        expected = scale * quad(lambda time: np.interp(time, times, rates, left=0), began, until, points=times)[0]
        assert load.next_jump(began) == next((time for time in times if time > began), NEVER)
        assert load.coming(until, TOLERANCE) == load.release(until, TOLERANCE) == approx(expected, abs=1e-12)
        assert load.rate(until, TOLERANCE) == approx(scale * np.interp(until, times, rates, left=0))
    assert load.released() == 10


@SEEDS
def test_stages_follow_the_matrix_exponential(seed):
    random, order = Random(-seed), seed + 1
    store, state = Stages(5.0, order, 0.0, 2.0), np.array([0.0, *[5 / order] * order, 0.0])
    for began, until, rate in steps(seed, 20):
        delay = 10 ** random.uniform(-2, 1.5)
        # The state is the rate entering, the levels, and the amount that has left.
        passing = np.array([1.0, *[order / delay] * order])
        matrix = np.diag(passing, -1) - np.diag([0.0, *passing[1:], 0.0])
        before, state = state[-1], expm(matrix * (until - began)) @ [rate, *state[1:]]
        foreseen = store.coming(until - began, rate, delay, False)
        store.advance(until, until - began, TOLERANCE, rate, delay, False)
        assert [*store.levels, store.released()] == approx(state[1:], abs=1e-10)
        assert store.outflow == approx(state[-2] * order / delay, abs=1e-9)
        assert (foreseen, store.mean()) == approx([(state[-1] - before) / (until - began)] * 2, abs=1e-9)


def test_a_total_keeps_the_digits_that_a_sum_loses():
    random, total, exact = Random(1), Total(1e9), Fraction(10**9)
    for amount in (random.random() / 1000 for _ in range(5000)):
        total.add(amount)
        exact += Fraction(amount)
    assert total.minus(Total(1e9)) == approx(float(exact - 10**9), rel=1e-14)


@SEEDS
@pytest.mark.parametrize("linear", [False, True])
def test_a_recording_gives_values_means_and_jumps(seed, linear):
    random, recording = Random(-seed), Recording(Profile([(0.0, 7.5)]), linear=linear)
    times, values = [], []

    def signal(time):
        """With the coming sample as the last of `values`."""
        if time < 0:
            return 7.5
        return np.interp(time, times, values) if linear else values[np.searchsorted(times, time, "right") - 1]

    for began, until, value in steps(seed):
        times.append(began)
        values.append(value)
        start = began - random.randint(1, 48) / 16
        middles = np.arange(start + 1 / 32, until, 1 / 16)
        assert recording.mean(start, until, TOLERANCE, value, 0.0) == approx(np.mean(list(map(signal, middles))))
        if not linear:
            due = first_change(signal, [start, *(time for time in times if time > start)])
            assert recording.next_jump(start, value) == due
        recording.record(value, 0.0, until)
        recording.forget(began - 3)
        assert recording.at(start, TOLERANCE) == approx(signal(start))
    assert len(recording.times) < 25


@SEEDS
@pytest.mark.parametrize("cooling_time", [0.0, 2.01])
def test_a_pipe_is_a_row_of_cells_that_cool(seed, cooling_time):
    """A cell is a sixteenth long, and holds its value with the times at which its far and near edge entered."""
    random, velocity = Random(-seed), 1.0
    pipe = Pipe(1.5, 20.0, velocity, steady=False, ambient=-3.0, cooling_time=cooling_time)
    cells = [(20.0, 0.0, 0.0)] * 24

    def cooled(value, age):
        return -3 + (value + 3) * exp(-age / cooling_time) if cooling_time else value

    for began, until, value in steps(seed):
        velocity = random.choice([velocity, velocity, -2.0, -1.0, 0.0, 1.0, 2.0])
        is_far, area = velocity > 0, 0.0
        for start, end in pairwise(np.linspace(began, until, 1 + round(16 * (until - began) * abs(velocity)))):
            if is_far:
                (leaving, first, last), *cells = *cells, (value, start, end)
            else:
                *cells, (leaving, last, first) = (value, end, start), *cells
            ages = start - first, end - last
            area += (end - start) * quad(lambda x, v, a, b: cooled(v, a + x * (b - a)), 0, 1, (leaving, *ages))[0]
        if velocity:
            assert pipe.mean(until - began, velocity, value, far=is_far) == approx(area / (until - began))
        pipe.advance(until, until - began, TOLERANCE, velocity, value)
        assert pipe.value(far=True) == approx(cooled(cells[0][0], until - cells[0][1]))
        assert pipe.value(far=False) == approx(cooled(cells[-1][0], until - cells[-1][2]))
        assert pipe.residence_time() == approx(until - (cells[0][1] if pipe.forward else cells[-1][2]))
