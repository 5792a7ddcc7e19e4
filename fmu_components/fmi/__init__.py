"""The faces that a component shows to a host as an FMU."""
