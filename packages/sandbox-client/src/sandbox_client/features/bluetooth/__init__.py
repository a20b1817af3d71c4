"""Bluetooth: advertisements, scanners and connections."""
