"""Main's connections that a sandbox shares: MQTT, SSDP and USB."""
