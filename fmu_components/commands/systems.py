"""`run` and `export`."""

import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from ..core.errors import SimulationError
from ..systems.plan import Plan
from ..systems.results import CsvWriter, Envelope, Observer, row_type
from ..systems.simulation import run
from ..systems.ssp.writer import export
from .options import chosen_system, open_output


def run_system(options: Namespace) -> None:
    with Plan(chosen_system(options)) as plan, ExitStack() as cleanup:
        observers: list[Observer] = []
        is_printed = not (options.output or options.plot or options.report or options.entity_log)
        if options.output or is_printed:
            observers.append(CsvWriter(lambda: open_output(options.output, cleanup), row_type(plan)))
        if sys.stderr.isatty() and not (is_printed and sys.stdout.isatty()):
            observers.append(_progress_bar(plan, cleanup))
        # Matplotlib and Plotly take longer to import than most runs take.
        envelope = report = None
        if options.plot:
            from ..report import plot

            plot.check_format(options.plot)
            observers.append(envelope := Envelope(plot.MAX_ROWS))
        if options.report:
            from ..report.page import Report

            observers.append(report := Report(plan))

        failure = None
        try:
            run(plan, observers, [report.between_steps] if report else [], options.entity_log)
        except (SimulationError, KeyboardInterrupt) as error:
            failure = error  # the rows so far are still drawn
        if envelope and envelope.kept:
            plot.write_plot(options.plot, plan, envelope.rows())
        if report and report.envelope.kept:
            report.write(options.report, "/".join(Path(options.target).parts[-2:]), str(failure or ""))
        if failure:
            raise failure


def _progress_bar(plan: Plan, cleanup: ExitStack) -> Observer:
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    bar = cleanup.enter_context(tqdm(total=plan.stop_time - plan.start_time, delay=0.5, leave=False, bar_format=layout))
    return lambda rows: bar.update(rows[-1, 0] - plan.start_time - bar.n)


def export_system(options: Namespace) -> None:
    print(export(chosen_system(options), options.output))
