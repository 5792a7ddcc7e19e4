"""The `fmu-components` command. A subcommand's code is imported only when it runs, so that help is instant."""

import argparse
import errno
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from . import __version__
from .core.errors import InputError, SimulationError
from .systems.interrupts import Terminated, raising_on_sigterm

_TARGET = "a system file, an .ssp, an .fmu, a block's name or its .py file"
_ASSIGNING = ("--set", "--vary", "--column", "--where", "--find", "--compare")
_MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
"""These are not the input's fault."""


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip(), value


def _add_assignments(
    parser: argparse.ArgumentParser, flag: str, metavar: str, help: str, dest: str | None = None
) -> None:
    parser.add_argument(
        flag, type=_assignment, action="append", default=[], metavar=f"{metavar} ...", help=help, dest=dest
    )


def _time(text: str) -> float | str:
    """A number, or else a date."""
    try:
        return float(text)
    except ValueError:
        return text


def _with_repeated_flags(arguments: Sequence[str]) -> list[str]:
    """`--set a=1 b=2 BLOCK` has two assignments. argparse's own lists would take the block for a third."""
    words: list[str] = []
    for word in arguments:
        if len(words) > 1 and words[-2] in _ASSIGNING and "=" in word and not word.startswith("-"):
            words.append(words[-2])
        words.append(word)
    return words


def _add_system_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", help=_TARGET)
    _add_assignments(parser, "--set", "NAME=VALUE", "a parameter, as component.variable in a system")
    parser.add_argument(
        "--input", type=Path, metavar="TABLE", help="CSV, .xlsx or a Modelica table, with times and inputs"
    )
    _add_assignments(parser, "--column", "HEADING=NAME", "what a column drives; the others are left alone", "columns")
    _add_assignments(parser, "--where", "HEADING=VALUE", "read only these rows, such as one article's")
    parser.add_argument("--lanes", metavar="HEADING", help="give each label in this column, such as an article, a lane")
    parser.add_argument("--sheet", metavar="NAME", help="the table to read, in a file with several")
    parser.add_argument("--time-unit", metavar="UNIT", help="what a time of 1 means; by default the time column's unit")
    parser.add_argument("--date-order", metavar="ORDER", help="dmy, mdy or ymd, where the dates do not show it")
    parser.add_argument("--time-zone", metavar="ZONE", help="that of dates with none and of results, as Europe/Berlin")
    parser.add_argument("--row-length", type=float, metavar="TIME", help="how long a row's flow lasts at most, or inf")
    parser.add_argument("--interpolate", action="store_true", default=None, help="join the table's rows linearly")
    for name in ("start-time", "stop-time", "warm-up"):
        parser.add_argument(f"--{name}", type=_time, metavar="TIME", help="a number or a date")
    parser.add_argument("--step-size", type=float, metavar="TIME")
    parser.add_argument("--output-interval", type=float, metavar="TIME", help="write even rows, and no others")
    parser.add_argument("--master", help="jacobi (the default), gauss-seidel or adaptive")
    parser.add_argument("--tolerance", type=float, help="for the adaptive master")
    parser.add_argument(
        "--no-conserve", dest="conserve", action="store_false", default=None, help="couple rates plainly"
    )
    parser.add_argument(
        "--record",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="the results, with * and ? as wildcards; by default the outputs",
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fmu-components", description="Exact delay blocks for FMI co-simulation.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: str, help: str) -> argparse.ArgumentParser:
        # A sweep would take --seed for --seeds.
        subparser = commands.add_parser(name, help=help, description=help, allow_abbrev=name != "sweep")
        subparser.set_defaults(function=function)
        return subparser

    command("list", "blocks:list_blocks", "list the installed blocks")

    info = command("info", "blocks:show_block", "describe a block and its variables")
    info.add_argument("block", help="a block's name or its .py file")
    _add_assignments(info, "--set", "NAME=VALUE", "describe it as built with this value")

    build = command("build", "blocks:build_blocks", "build FMUs")
    build.add_argument("blocks", nargs="*", metavar="BLOCK", help="names, .py or system files; by default all blocks")
    build.add_argument("--output", "-o", type=Path, default=Path(), metavar="DIR")
    build.add_argument("--name", help="the FMU's name; by default the block's")
    _add_assignments(build, "--set", "NAME=VALUE", "a start value or a build-time setting")
    build.add_argument("--fmi", type=int, choices=(2, 3), default=2, help="the version of the standard; by default 2")
    build.add_argument("--standalone", action="store_true", help="put Python inside the FMU")
    build.add_argument(
        "--include", action="append", default=[], metavar="PATH", help="a data file or folder that the block reads"
    )

    modelica = command("modelica", "blocks:write_library", "write a Modelica library with a model for each block")
    modelica.add_argument("blocks", nargs="*", metavar="BLOCK", help="blocks' names or .py files; by default all")
    modelica.add_argument("--output", "-o", type=Path, default=Path(), metavar="DIR")
    modelica.add_argument("--name", default="FMUComponents", help="the package's name")
    _add_assignments(modelica, "--set", "NAME=VALUE", "a default value or a build-time setting")

    run = command("run", "systems:run_system", "simulate a system, an FMU or a block")
    _add_system_options(run)
    run.add_argument("--seed", type=int, help="select other random streams for all components")
    run.add_argument("--output", "-o", type=Path, metavar="CSV", help="with no file named at all, results are printed")
    run.add_argument("--plot", type=Path, metavar="PNG", help="a picture of the results; also .svg or .pdf")
    run.add_argument(
        "--overlay",
        nargs="+",
        action="append",
        default=[],
        metavar="NAME",
        help="results to draw on one axis, with * and ? as wildcards; repeat it for more axes",
    )
    run.add_argument("--entity-log", type=Path, metavar="CSV", help="each entity's times and attributes in each block")
    run.add_argument("--report", type=Path, metavar="HTML", help="one page to share, which works offline")

    export = command("export", "systems:export_system", "write a system as an SSP archive")
    _add_system_options(export)
    export.add_argument("--output", "-o", type=Path, required=True, metavar="SSP")

    sweep = command("sweep", "sweeps:sweep_system", "run a system over a grid of parameters and over seeds")
    _add_system_options(sweep)
    _add_assignments(sweep, "--vary", "NAME=A,B,...", "a parameter's values; FIRST:LAST:STEP is a range")
    sweep.add_argument("--seeds", type=int, default=1, metavar="N", help="replicate with the seeds 1 to N")
    sweep.add_argument(
        "--statistics", nargs="+", action="extend", metavar="NAME", help="over time: last (the default), mean, min, max"
    )
    sweep.add_argument("--confidence", type=float, default=0.95)
    where = sweep.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, metavar="N", help="by default, one for each core")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    sweep.add_argument("--output", "-o", type=Path, metavar="CSV", help="means and intervals; by default printed")
    sweep.add_argument("--runs", type=Path, metavar="CSV", help="the result of each run")

    fit = command("fit", "fitting:fit_system", "find the parameters with which a system matches measurements")
    _add_system_options(fit)
    _add_assignments(fit, "--find", "NAME=LOW:HIGH", "a parameter, with the range to search")
    fit.add_argument("--measured", type=Path, metavar="TABLE", help="by default the input table")
    _add_assignments(fit, "--compare", "HEADING=NAME", "the output that a column has measured, unless it is named so")
    fit.add_argument("--seed", type=int, help="select other random streams for all components")
    fit.add_argument("--output", "-o", type=Path, metavar="CSV", help="each measurement, fitted value and residual")
    fit.add_argument("--plot", type=Path, metavar="PNG")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(_with_repeated_flags(sys.argv[1:] if arguments is None else arguments))
    log = logging.getLogger("fmu_components")
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    module, function = options.function.split(":")
    try:
        with warnings.catch_warnings(), raising_on_sigterm():
            warnings.showwarning = lambda message, *_, **__: log.warning("warning: %s", message)
            return int(getattr(import_module(f".commands.{module}", __package__), function)(options) or 0)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        log.error("error: %s", error.strerror if error.strerror and not error.filename else error)
        return 1 if error.errno in _MACHINE_FAULTS else 2
    except (InputError, SimulationError) as error:
        log.error("error: %s", error)
        return 1 if isinstance(error, SimulationError) else 2
    except KeyboardInterrupt as interruption:
        log.error("%s", str(interruption) or "interrupted")
        return 143 if isinstance(interruption, Terminated) else 130
    finally:
        log.removeHandler(handler)
