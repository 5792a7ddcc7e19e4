"""`run` and `export`."""

import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from ..core.errors import SimulationError
from ..systems.files_read import files_read
from ..systems.outputs import Outputs, check_paths
from ..systems.plan import Plan
from ..systems.results import CsvWriter, Envelope, Observer
from ..systems.simulation import run
from .options import chosen_system


def run_system(options: Namespace) -> None:
    system, paths = chosen_system(options), [options.output, options.plot, options.report, options.entity_log]
    with Plan(system) as plan, Outputs(paths, files_read(system, options.target)) as outputs, ExitStack() as cleanup:
        observers: list[Observer] = []
        is_printed = not any(paths)
        if options.output or is_printed:
            observers.append(CsvWriter(outputs[options.output], plan))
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
            run(
                plan,
                observers,
                [report.between_steps] if report else [],
                options.entity_log and outputs[options.entity_log],
            )
        except (SimulationError, KeyboardInterrupt) as error:
            failure = error  # the rows so far are still drawn
        if envelope and envelope.kept:
            outputs[options.plot].write(plot.picture(options.plot, plan, envelope.rows()))
        if report and report.envelope.kept:
            outputs[options.report].write(report.page("/".join(Path(options.target).parts[-2:]), str(failure or "")))
        if failure:
            raise failure


def _progress_bar(plan: Plan, cleanup: ExitStack) -> Observer:
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    bar = cleanup.enter_context(tqdm(total=plan.stop_time - plan.start_time, delay=0.5, leave=False, bar_format=layout))
    return lambda rows: bar.update(rows[-1, 0] - plan.start_time - bar.n)


def export_system(options: Namespace) -> None:
    from ..systems.ssp.writer import export

    system = chosen_system(options)
    check_paths([options.output], files_read(system, options.target))
    print(export(system, options.output))
