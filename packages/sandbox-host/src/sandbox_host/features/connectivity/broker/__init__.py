"""Main's one MQTT connection, as sandboxed integrations get to use it."""
