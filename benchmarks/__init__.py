"""What the sandbox costs and where it wins. `scripts/benchmark` runs this."""
