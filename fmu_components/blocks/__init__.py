"""The built-in blocks, one per file."""
