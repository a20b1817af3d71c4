"""Where a `Store` reads and writes, and what it is waiting to write."""
