import json
from math import e, gamma, pi, sqrt

import numpy as np
import pytest
from pytest import approx
from support import fmu, refusal, started

from fmu_components.conformance.driver import Driver


def sizes(expression, count=1):
    with started("EntitySource", seed=1, **{"entity.size": expression}) as block:
        block.step(count)
        return np.array([record["size"] for record in json.loads(block["entitiesOut"])])


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 - 8 / 4", 5),
        ("-2^2 + 2**3", 4),
        ("7 // 2 + 7 % 4", 6),
        ("1 if 0 < time <= 1 and not size else 2", 1),
        ("max(1, time + 1, 0) * min(3, 4)", 6),
        ("sqrt(abs(-16)) + floor(2.5) + ceil(time / 3) + cos(pi)", 6),
        ("log(exp(time))\n + true", 2),
    ],
)
def test_arithmetic(expression, value):
    assert sizes(expression) == approx([value])


@pytest.mark.parametrize(
    ("expression", "mean", "deviation"),
    [
        ("uniform(2, 8)", 5, sqrt(3)),
        ("exponential(4)", 0.25, 0.25),
        ("triangular(0, 1, 5)", 2, sqrt(21 / 18)),
        ("normal(3, 2)", 3, 2),
        ("lognormal(0, 0.5)", e**0.125, sqrt((e**0.25 - 1) * e**0.25)),
        ("gamma(4, 3)", 12, 6),
        ("erlang(4, 2)", 2, 1),
        ("exponential(2 + 2 * (time > 0))", 0.25, 0.25),
        ("discrete(1, 0.5, 2, 0, 5, 1.5)", 4, sqrt(3)),
        ("empirical(4, 0, 1)", 1.5, sqrt(17 / 12)),
        ("truncated(normal(0, 1), 0, 99)", sqrt(2 / pi), sqrt(1 - 2 / pi)),
        ("weibull(2, 3)", 3 * gamma(1.5), 3 * sqrt(1 - pi / 4)),
    ],
)
def test_distributions(expression, mean, deviation):
    drawn = sizes(expression, 20_000)
    assert (drawn.mean(), drawn.std()) == approx((mean, deviation), rel=0.03)


@pytest.mark.parametrize(
    ("expression", "marked"),
    [
        ("1 + entity.__class__", "entity.__class__"),
        ("entity.size.real", "entity.size.real"),
        ("(1).real", "(1).real"),
        ("2 * __import__(os)", "__import__"),
        ("open(1)", "open"),
        ("__builtins__", "__builtins__"),
        ("1 + 9**9**9", "9**9**9"),
        ("1 << 9999999999", "1 << 9999999999"),
        ("[0] * 9999999999", "[0]"),
        ("max(1 for x in time)", "max(1 for x in time)"),
        ("'a' * 9", "'"),
        ("(lambda: 1)()", "(lambda: 1)()"),
        ("(x := 1)", "x := 1"),
        ("uniform(1)", "uniform(1)"),
        ("uniform(min=1, max=2)", "uniform(min=1, max=2)"),
        ("1 / 0", "1 / 0"),
        ("2 * 1e999", "1e999"),
        ("1 # 2", "#"),
    ],
)
def test_anything_else_is_refused_at_once_with_the_place_marked(expression, marked):
    with Driver(fmu("EntityDelay")) as block, refusal(block, "delayTime = "):
        block.set({"delayTime": expression})
    text, marks = block.messages[-1].replace("##", "#").splitlines()[-2:]
    assert "".join(character for character, mark in zip(text, marks) if mark == "^") == marked


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("1+" * 5000 + "1", "at most 2000"),
        ("-" * 1999 + "1", "nested"),
        ("(" * 900 + ")" * 900, "column"),
        ("", "column"),
    ],
)
def test_size_limits(expression, text):
    with Driver(fmu("EntityDelay")) as block, refusal(block, text):
        block.set({"delayTime": expression})


def test_a_name_that_was_not_there_at_build_time_is_refused():
    with Driver(fmu("EntityDelay"), {"delayTime": "2 * tyme"}) as block, refusal(block, "Did you mean 'time'?"):
        block.initialize()


@pytest.mark.parametrize(
    "expression",
    [
        "entity.size ** 1e9",
        "gamma(entity.size * 1e300 * 1e9, 1)",
        "exponential(u)",
        "1 / u",
        "log(u)",
        "truncated(uniform(0, 1), 2, 3)",
        "discrete(1, u)",
    ],
)
def test_failures_during_the_run_name_the_expression(expression):
    with started("EntityDelay", delayTime=expression) as block, refusal(block, f"delayTime = '{expression}'"):
        block.step(1, {"arrivals": 1, "entity.size": 9})
