"""FMUs as components, by way of FMPy."""
