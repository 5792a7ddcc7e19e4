"""Pictures of results: `plot` draws a file, and `page` writes the report."""
