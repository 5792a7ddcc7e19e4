"""What every other layer builds on: variables, time, saved state and the interface for stepping a component."""
