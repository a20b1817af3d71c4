"""What Home Assistant's loader gets in place of a sandboxed integration."""
