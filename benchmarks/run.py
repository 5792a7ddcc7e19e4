"""Time every block through every interface, beside its peers, and print Markdown tables."""

import argparse
import platform
from importlib import import_module
from pathlib import Path

PARTS = {
    "modelica": "modelica.whole_runs",
    "pysd": "stock_and_flow.against_pysd",
    "simpy": "networks.whole_models",
    "cimba": "compiled_networks.against_cimba",
    "omsimulator": "systems.against_omsimulator",
    "libcosim": "systems.against_libcosim",
    "ssp": "systems.against_fmpy",
    "series": "stock_and_flow.against_numpy",
    "sweeps": "command_line.sweeps",
    "tables": "tables.long_tables",
    "report": "report.in_a_browser",
    "cli": "command_line.small_commands",
    "peers": "steps.against_peers",
    "blocks": "steps.by_content",
    "fmi3": "fmi3.against_fmi2",
    "lanes": "lanes.against_lone_blocks",
    "memory": "steps.memory",
    "entities": "entities.by_content",
    "masters": "systems.by_size",
    "scaling": "scaling.tenfold",
}
"""Each is imported only when it runs, since some need a peer that is not always installed."""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peer",
        type=Path,
        action="append",
        default=[],
        metavar="FILE.fmu",
        help="BSL's PureDelay, with inputs inflow and u, variables outflow and load, and its period as default step",
    )
    parser.add_argument(
        "--library",
        type=Path,
        action="append",
        default=[],
        metavar="package.mo",
        help="a Modelica file to load: the Business Simulation Library, after those that it uses",
    )
    parser.add_argument("--earlier", type=Path, metavar="COMMAND", help="fmu-components of release 0.1.0")
    parser.add_argument("--only", action="append", choices=PARTS, metavar="PART", help=", ".join(PARTS))
    options = parser.parse_args()
    arguments = {"modelica": [options.library], "peers": [options.peer], "tables": [options.earlier]}
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    for name in options.only or PARTS:
        module, function = PARTS[name].split(".")
        getattr(import_module(module), function)(*arguments.get(name, ()))
