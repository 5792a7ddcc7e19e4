"""`run` and `export`."""

import sys
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import fields
from typing import TYPE_CHECKING

from ..core.errors import InputError, SimulationError
from ..report.envelope import Envelope
from ..report.messages import Messages
from ..report.panels import Panels
from ..systems.files_read import files_read
from ..systems.outputs import Outputs, check_paths
from ..systems.plan import Plan
from ..systems.results import CsvWriter, Observer
from ..systems.simulation import run
from ..systems.system import System
from ..systems.unobserved import warn_of_unobserved
from .options import chosen_system

if TYPE_CHECKING:
    from ..report.page import Report


def run_system(options: Namespace) -> None:
    if options.overlay and not (options.plot or options.report):
        raise InputError("--overlay has no effect without --plot or --report")
    paths = [options.output, options.plot, options.report, options.entity_log]
    with ExitStack() as cleanup:
        messages = cleanup.enter_context(Messages())
        system = chosen_system(options)
        plan = cleanup.enter_context(Plan(system))
        outputs = cleanup.enter_context(Outputs(paths, files_read(system, options.target)))
        observers: list[Observer] = []
        is_printed = not any(paths)
        writer = CsvWriter(outputs[options.output], plan) if options.output or is_printed else None
        if sys.stderr.isatty() and not (is_printed and sys.stdout.isatty()):
            observers.append(_progress_bar(plan, cleanup))
        envelope = report = None
        if options.plot or options.report:
            panels = Panels(plan, options.overlay)
        if options.plot:
            from ..report import plot  # Matplotlib takes longer to import than most runs take

            plot.check_format(options.plot)
            observers.append(envelope := Envelope(plot.most_rows(plan)))
        if options.report:
            observers.append(report := _report(options, plan, panels))

        failure = None
        try:
            log = options.entity_log and outputs[options.entity_log]
            watchers, on_start = ([report.between_steps], report.begin) if report else ([], None)
            run(plan, observers, watchers, log, on_start, keeper=writer)
            warn_of_unobserved(plan)
        except (SimulationError, KeyboardInterrupt) as error:
            failure = error  # the rows so far are still drawn
        if envelope and envelope.count:
            outputs[options.plot].write(plot.picture(options.plot, plan, panels, envelope))
        if report:
            outputs[options.report].write(report.page(messages, (str(failure) or "interrupted") if failure else ""))
        if failure:
            raise failure


def _report(options: Namespace, plan: Plan, panels: Panels) -> "Report":
    from ..report.page import Report
    from ..report.provenance import Request

    keys = [field.name for field in fields(System) if getattr(options, field.name, None) not in (None, [])]
    return Report(plan, Request(options.target, dict(options.set), keys), panels)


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
