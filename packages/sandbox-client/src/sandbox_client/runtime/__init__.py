"""A child's private Home Assistant, with its features."""
