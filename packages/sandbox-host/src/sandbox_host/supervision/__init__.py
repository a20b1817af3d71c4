"""Keeps each group's process running."""
