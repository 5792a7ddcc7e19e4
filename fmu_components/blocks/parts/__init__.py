"""The parts that the built-in blocks are put together from."""
