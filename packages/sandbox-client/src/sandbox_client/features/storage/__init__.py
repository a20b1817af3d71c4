"""Stores, restore state and files."""
