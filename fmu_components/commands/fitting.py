"""`fit`."""

from argparse import Namespace

from tqdm import tqdm

from ..core.errors import InputError
from ..systems.files_read import files_read
from ..systems.fitting import Fit, fit
from ..systems.outputs import Outputs, as_cell, csv_lines
from .assignments import as_table
from .options import chosen_system


def fit_system(options: Namespace) -> None:
    system = chosen_system(options)
    ranges = {name: _range(name, text) for name, text in as_table("--find", options.find).items()}
    settings = {"record": options.record, "output_interval": options.output_interval}
    if options.plot:
        from ..report import plot

        plot.check_format(options.plot)
    with Outputs([options.output, options.plot], files_read(system, options.target, options.measured)) as outputs:
        with tqdm(disable=None, delay=0.5, leave=False, unit=" runs") as bar:
            compare = as_table("--compare", options.compare)
            result = fit(system, ranges, options.measured, compare=compare, on_progress=bar.update, **settings)
        for name, value in result.values.items():
            print(f"{name} = {value:.6g} +/- {result.errors[name]:.2g}")
        for name, rms in result.rms.items():
            print(f"residual of {name}: {rms:.4g} (root mean square)")
        if options.output:
            outputs[options.output].write(_as_csv(result))
        if options.plot:
            outputs[options.plot].write(plot.picture_of_fit(options.plot, result))


def _range(name: str, text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise InputError(f"--find {name}={text}: give the range to search, as in {name}=0:20") from None
    return low, high


def _as_csv(result: Fit) -> bytes:
    columns = {name: result.rows[name].tolist() for name in result.rows.dtype.names or ()}
    if result.calendar:
        columns["date"] = result.calendar.texts(result.rows["time"])
    return csv_lines([map(as_cell, columns), *zip(*columns.values())])
