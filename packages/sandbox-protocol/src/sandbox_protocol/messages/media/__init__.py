"""Cameras, pictures and media sources."""
