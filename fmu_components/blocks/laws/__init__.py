"""The blocks in continuous time. A block imports its law only when asked, so co-simulation starts without it."""
