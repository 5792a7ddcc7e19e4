"""Stepping coupled components. It needs only the standard library, so that it can run inside an FMU."""
