"""Backup locations, and the hooks around a backup."""
