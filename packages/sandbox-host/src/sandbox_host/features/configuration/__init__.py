"""An integration's part of `configuration.yaml`."""
