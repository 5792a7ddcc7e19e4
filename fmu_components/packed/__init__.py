"""A whole system as one block, with an engine inside. Like all that goes into an FMU, it needs no libraries."""
