"""What a sandbox may do. `guards` has the whole boundary in one table."""
