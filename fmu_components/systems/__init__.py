"""Systems as users describe them: files, tables, FMUs, SSP, results and sweeps."""
