"""Sandbox's own repair issues, and their fix flows."""
