"""The part that `configuration.yaml` has in a sandboxed integration."""
