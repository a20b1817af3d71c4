"""Keeps the client on main's release, be that newer or older.

The first installation is never changed, so it may be read-only. Its command starts the
environment of the latest update instead.
"""
