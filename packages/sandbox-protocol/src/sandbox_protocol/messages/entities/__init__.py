"""Entities, their states and the actions on them."""
