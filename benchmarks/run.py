"""Time every block through every interface, beside its peers, and print Markdown tables."""

import argparse
import platform
from functools import partial
from pathlib import Path

import entities
import modelica
import networks
import scaling
import steps
import systems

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
    parser.add_argument("--only", action="append", metavar="PART")
    options = parser.parse_args()
    parts = {
        "peers": partial(steps.against_peers, options.peer),
        "blocks": steps.by_content,
        "memory": steps.memory,
        "simpy": networks.whole_models,
        "entities": entities.by_content,
        "omsimulator": systems.against_omsimulator,
        "modelica": partial(modelica.whole_runs, options.library),
        "ssp": systems.against_fmpy,
        "masters": systems.by_size,
        "scaling": scaling.tenfold,
        "cli": systems.command_line,
    }
    if unknown := set(options.only or ()) - set(parts):
        parser.error(f"no part is named {unknown.pop()}. Choose from {', '.join(parts)}")
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    for name in options.only or parts:
        parts[name]()
