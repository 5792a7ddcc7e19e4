"""Delays under a solver, which asks for any time and may take it back. Time starts at 0."""
