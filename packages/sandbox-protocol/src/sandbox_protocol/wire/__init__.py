"""Calls, pushes and streams between two processes."""
