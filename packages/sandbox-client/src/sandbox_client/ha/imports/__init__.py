"""Keeps the heavy parts of Home Assistant out of a child until it uses them."""
