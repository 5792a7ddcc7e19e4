"""A short cut through the table of a lone component that asks for no steps."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, islice, repeat
from math import inf

from .masters import Jacobi
from .recorder import Visit
from .run import Run


def replay(run: Run, visit: Visit) -> None:
    """Take a new run up to its table's last row, if it is that plain. `Run.until` would take the same steps."""
    if not _is_plain(run):
        return
    network, schedule, program = run.network, run.schedule, run.master.program
    feed, start, slack, advance = network.feed, network.clock.start, schedule.slack, network.clock.advance
    ((_, step, name),) = program.bare_steps
    assert step
    rows = range(feed.passed, bisect_left(feed.times, schedule.length - slack, key=lambda time: time - start))
    now, last_size, free_until, has_all_rows = 0.0, 0.0, 0.0, not schedule.has_output_interval
    for row_time, _ in zip(islice(feed.times, rows.start, rows.stop), chain([None], _passing(run, rows.start))):
        due = row_time - start
        while now + slack < due:
            network.time = time = start + now
            if due < free_until:
                end, size, is_result = due, due - now, has_all_rows
            else:
                feed.next_time = due
                end = schedule.regular_end(now)
                size, is_result, free_until = schedule.length_of(now, end), schedule.is_result, schedule.free_until(now)
            if size != last_size:
                program.look_ahead(last_size := size)
            visit(time, is_result)
            try:
                step(advance(time, size))
            except (Exception, SystemExit):
                with network.blaming(name):
                    raise
            now = end
    if rows:
        run.now = now
        feed.skip_to(rows[-1])


def _is_plain(run: Run) -> bool:
    network, schedule = run.network, run.schedule
    if len(network.components) > 1 or network.sources or network.feed.linear or not network.feed.columns:
        return False
    if not all(map(network.is_bare, network.feed.columns)):
        return False
    if schedule.has_jumps or schedule.has_events or run.pacers or not isinstance(run.master, Jacobi):
        return False
    slots = ((network.slot(*port, writing=True), column.cells) for port, column in network.feed.columns.items())
    return all(slot.low <= min(cells, default=inf) <= max(cells, default=inf) <= slot.high for slot, cells in slots)


def _passing(run: Run, first: int) -> Iterator[object]:
    """Each item that is drawn from it gives the next row's values to the columns and their inputs."""
    network, setters = run.network, []
    for port, column in network.feed.columns.items():
        for holder, attribute in ((column, "value"), network.slot(*port, writing=True)[:2]):
            cells = islice(column.cells, first, None)
            values = cells if type(column.cells[-1]) is column.kind else map(column.kind, cells)
            setters.append(map(setattr, repeat(holder), repeat(attribute), values))
    return zip(*setters)
