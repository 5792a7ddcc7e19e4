"""Solving a few equations."""

from collections.abc import Callable
from math import hypot, inf
from operator import mul

from ..core.clock import ROUND_OFF

Vector = list[float]

_ROUNDS = 30
_NUDGE = 1e-4
_TRIES = 10
"""That covers 40 orders of magnitude."""
_VISIBLE = 1e-9
"""A change below this share of a residual is too vague for a slope. An equation this dependent adds nothing."""


def solve(mismatch: Callable[[Vector], Vector], guess: Vector, lowest: Vector, *, same_units: bool) -> Vector:
    """Newton's method, ending on a call with the result. Where there are many solutions it takes the nearest.

    Unless the unknowns are in the `same_units` as the residuals, nothing is known of their size.
    """
    residual = mismatch(guess)
    for _ in range(_ROUNDS):
        if not 0 < max(map(abs, residual), default=0.0) < inf:
            break
        columns = [
            _slopes(mismatch, guess, residual, index, 1 if same_units else _TRIES) for index in range(len(guess))
        ]
        move = _shortest_solution([list(row) for row in zip(*columns)], residual, len(guess))
        before, guess = guess, [max(value - change, low) for value, change, low in zip(guess, move, lowest)]
        residual = mismatch(guess)
        if all(abs(new - old) <= 20 * ROUND_OFF * abs(new) for new, old in zip(guess, before)):
            break
    return guess


def _slopes(mismatch: Callable[[Vector], Vector], guess: Vector, residual: Vector, index: int, tries: int) -> Vector:
    """Amounts range from milligrams to billions, and a guess of 0 says nothing of their size. So the nudge grows until
    its effect shows."""
    size = max(map(abs, residual))
    nudge = _NUDGE * max(abs(guess[index]), size)
    for _ in range(tries):
        moved = mismatch([value + nudge * (place == index) for place, value in enumerate(guess)])
        changes = [new - old for new, old in zip(moved, residual)]
        if max(map(abs, changes)) > _VISIBLE * size:
            return [change / nudge for change in changes]
        nudge /= _NUDGE
    return [0.0] * len(residual)


def _shortest_solution(rows: list[Vector], sides: Vector, size: int) -> Vector:
    """The shortest x with rows × x = sides, by Gram and Schmidt. Equations that repeat earlier ones are left out."""
    basis: list[tuple[Vector, float]] = []
    for row, side in zip(rows, sides):
        length = hypot(*row)
        for direction, distance in basis:
            if overlap := sum(map(mul, row, direction)):
                row, side = [a - overlap * b for a, b in zip(row, direction)], side - overlap * distance
        if (rest := hypot(*row)) > _VISIBLE * length:
            basis.append(([value / rest for value in row], side / rest))
    return [sum(direction[index] * distance for direction, distance in basis) for index in range(size)]
