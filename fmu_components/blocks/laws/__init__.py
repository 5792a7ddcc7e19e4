"""The blocks in continuous time. A block imports its law when asked for it, so that co-simulation starts without."""
