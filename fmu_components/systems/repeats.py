"""Rows of one time are a jump. These checks refuse those that are something else, and would be lost."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError
from .sheets import Cells, listed, plain
from .table import Table

_ARTICLE = re.compile(
    r"(art|article|artikel|item|sku|product|produkt|material|part|sensor|tag)(n[or]\.?|number|id|code)?"
)
"""The headings of labels that tell series apart, even if no two have a row at the same time."""


def refuse_several_series(table: Table, used: Sequence[int], unused: Sequence[int]) -> None:
    """A column that is not read may tell rows apart, as by their article. One of remarks does not."""
    if not unused:
        return
    order = np.lexsort((table.times, table.lanes))
    is_tied = (np.diff(table.times[order]) == 0) & (np.diff(table.lanes[order]) == 0)
    ties = np.flatnonzero(is_tied)
    keys = []
    for column in unused:
        is_article = bool(_ARTICLE.fullmatch(plain(table.heading(column))))
        if not (len(ties) or is_article):
            continue
        labels = table.texts(column)[order]
        first, second = labels[ties], labels[ties + 1]
        is_told_apart = (first != second) & (first != "") & (second != "")
        if is_told_apart.any():
            is_key = table.labels or _recur(labels, is_tied)
            if is_article or (is_key and not _are_jumps(table, used, order, ties)):
                keys.append((not is_article, table.has_numbers(column), len(set(labels)), column, "of one time differ"))
        elif is_article and _alternate(labels, table.lanes[order]):
            keys.append((False, table.has_numbers(column), len(set(labels)), column, "take turns"))
    for *_, column, how in sorted(keys)[:1]:
        heading, labels = table.heading(column), table.texts(column)
        or_all = "" if table.labels else f", or give each a lane with --lanes '{heading}'"
        raise InputError(
            f"{table.name}: rows {how} in {heading!r}, so there is a series for each of {listed(labels)}. "
            f"Choose one, as in --where '{heading}={labels[0]}'{or_all}. If it is all one, add --column '{heading}='"
        )


def _recur(labels: Cells, is_tied: NDArray[np.bool_]) -> bool:
    """Whether any label is there at several times."""
    pairs = {pair for pair in zip(labels, np.append(0, np.cumsum(~is_tied)).tolist()) if pair[0]}
    return len(pairs) > len({label for label, _ in pairs})


def _are_jumps(table: Table, used: Sequence[int], order: NDArray[np.intp], ties: NDArray[np.intp]) -> bool:
    """Whether each repeated time begins with the values of the row before."""
    columns = (table.texts(column)[order] for column in used)
    return bool(ties[0]) and all((cells[ties] == cells[ties - 1]).all() for cells in columns)


def _alternate(labels: Cells, lanes: NDArray[np.int64]) -> bool:
    """Whether a label comes back after another."""
    pairs = [pair for pair in zip(labels, lanes.tolist()) if pair[0]]
    return 1 + sum(map(tuple.__ne__, pairs, pairs[1:])) > max(1, len(set(pairs)))


def refuse_lost_rows(table: Table, values: Sequence[int], counts: Sequence[int], *, interpolate: bool) -> None:
    """Only the last row of a time holds, so in a list of orders the others would vanish. The rows have to be in order.

    A row that changes one of the `counts` is an event of its own. In a table of plain times that is written for the
    run, with no mapping, two rows are always a jump.
    """
    goes_on = table.goes_on()
    is_tied = np.append((np.diff(table.times) == 0) & goes_on, False)
    for column in counts if is_tied.any() else ():
        is_tied[:-1] &= np.diff(table.numbers(column)) == 0
    if not is_tied.any():
        return
    is_first, ends = np.append(True, ~goes_on), np.flatnonzero(~is_tied)
    is_unused = is_tied & np.append(False, is_tied[:-1])
    if table.dates or table.labels or not table.is_strict:
        is_unused |= is_tied & (is_first | (not interpolate))  # a line may end on the first row of a time
    for column in values:
        cells = table.numbers(column)
        before = np.where(is_first, 0.0, np.roll(cells, 1))
        last = cells[ends[np.searchsorted(ends, np.arange(len(cells)))]]
        for (row,) in np.argwhere(is_unused & (cells != before) & (cells != last))[:1]:
            is_set_back = table.dates and not table.dates.zone and (table.times % 86400).any()
            raise InputError(
                f"{table.name}: {table.sheet.place(row, column)} would be lost, since the next row has the same time. "
                f"Make one row of them, with their sum if they are orders"
                f"{', or if the clocks went back, give the --time-zone' if is_set_back else ''}"
            )
