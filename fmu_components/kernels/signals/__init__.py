"""Values that are delayed."""
