"""What the tests of FMI 3 and of the platforms share."""

from functools import cache

import numpy as np
from support import SCRATCH, c_host_arguments

from fmu_components import build
from fmu_components.conformance.driver import unpacked

LANDING = {"eventModeUsed": True, "earlyReturnAllowed": True}
PULSE = np.array([(0, 0), (1.3, 0), (1.3, 10), (1.7, 10), (1.7, 0), (9, 0)], dtype=[("time", float), ("inflow", float)])


@cache
def fmu3(block, **values):
    """An FMU of FMI 3 that is built once for all tests."""
    return build(block, SCRATCH / f"fmi3-{fmu3.cache_info().misses}", values=values, fmi=3)


def host_arguments(path, platform):
    """For benchmarks/host.c, with the launcher in this folder of the FMU."""
    model = unpacked(path)
    (library,) = (model.folder / "binaries" / platform).iterdir()
    _, uri, *rest = c_host_arguments(path)
    return [library, uri if model.description.fmiVersion == "2.0" else f"{model.folder / 'resources'}/", *rest]
