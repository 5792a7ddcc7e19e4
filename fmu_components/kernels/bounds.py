"""Bounds on an expression with no draws, while its names move within spans (interval arithmetic)."""

import ast
import operator
from collections.abc import Callable, Mapping
from itertools import pairwise, product
from math import ceil, inf, isnan, pi
from typing import Any

from .expression import CONSTANTS, FUNCTIONS

Span = tuple[float, float]

_ANY = (-inf, inf)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: FUNCTIONS["pow"][0],
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def bounds(node: ast.expr, names: Mapping[str, Span]) -> Span:
    """No value lies outside them. They may be wider than they have to be, but less so for narrower spans."""

    def of(child: ast.expr) -> Span:
        return bounds(child, names)

    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number), float(number)
        case ast.Name(id=name):
            return (CONSTANTS[name], CONSTANTS[name]) if name in CONSTANTS else names[name]
        case ast.BinOp(op=ast.Mod()):
            return _remainder(of(node.left), of(node.right))
        case ast.BinOp():
            return _extremes(_OPERATORS[type(node.op)], of(node.left), of(node.right))
        case ast.UnaryOp():
            return _extremes(_OPERATORS[type(node.op)], of(node.operand))
        case ast.Compare():
            sides = pairwise(map(of, [node.left, *node.comparators]))
            lows, highs = zip(*(_compared(type(op), *pair) for op, pair in zip(node.ops, sides)))
            return min(lows), min(highs)
        case ast.BoolOp(values=[first, *others]):
            value, rest = of(first), of(ast.BoolOp(node.op, others) if others[1:] else others[0])
            return _chosen(value, rest, (0.0, 0.0)) if isinstance(node.op, ast.And) else _chosen(value, value, rest)
        case ast.IfExp():
            return _chosen(of(node.test), of(node.body), of(node.orelse))
        case ast.Call(func=ast.Name(id="min" | "max" as name)):
            lows, highs = zip(*map(of, node.args))
            return FUNCTIONS[name][0](lows), FUNCTIONS[name][0](highs)
        case ast.Call(func=ast.Name(id="sin" | "cos" as name)):
            return _wave(FUNCTIONS[name][0], *of(node.args[0]))
        case ast.Call(func=ast.Name(id=name)) if name not in ("tan", "atan2"):  # these jump
            return _extremes(FUNCTIONS[name][0], *map(of, node.args))
    return _ANY


def _extremes(function: Callable[..., Any], *spans: Span) -> Span:
    """For a function that turns round, in each of its arguments, at most at 0."""
    points = [(low, 0.0, high) if low < 0.0 < high else (low, high) for low, high in spans]
    try:
        values = [float(function(*corner)) for corner in product(*points)]
    except (ArithmeticError, ValueError):
        return _ANY
    return _ANY if any(map(isnan, values)) else (min(values), max(values))


def _compared(kind: type, left: Span, right: Span) -> Span:
    if kind in _OPERATORS:
        return _extremes(_OPERATORS[kind], left, right)
    return _extremes(operator.not_ if kind is ast.Eq else bool, _extremes(operator.sub, left, right))


def _chosen(test: Span, if_true: Span, if_false: Span) -> Span:
    surely, maybe = _extremes(bool, test)
    if surely == maybe:
        return if_true if surely else if_false
    return min(if_true[0], if_false[0]), max(if_true[1], if_false[1])


def _remainder(value: Span, period: Span) -> Span:
    first, last = _extremes(operator.floordiv, value, period)
    if first == last and period[0] == period[1] > 0.0:
        return value[0] % period[0], value[1] % period[0]
    return min(0.0, period[0]), max(0.0, period[1])


def _wave(function: Callable[[float], float], low: float, high: float) -> Span:
    if not high - low < 2 * pi:
        return -1.0, 1.0
    quarters = range(ceil(low / (pi / 2)), ceil(high / (pi / 2)))
    values = list(map(function, (low, high, *(quarter * pi / 2 for quarter in quarters))))
    return min(values), max(values)
