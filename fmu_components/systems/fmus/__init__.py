"""FMUs as components, by way of FMPy."""

from contextlib import redirect_stdout
from io import StringIO

with redirect_stdout(StringIO()):  # on Arm FMPy prints that it lacks its logger proxy, which would spoil a printed CSV
    import fmpy.fmi2  # noqa: F401
