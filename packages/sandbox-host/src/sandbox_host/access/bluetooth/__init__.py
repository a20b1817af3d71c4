"""Which Bluetooth devices a sandbox may hear, and connect to."""
