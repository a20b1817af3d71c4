"""Is nothing but platforms."""
