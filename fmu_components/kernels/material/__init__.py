"""Material that enters at a rate and leaves later."""
