"""Which group each integration runs in, and moving it with its data.

This imports nothing, since `fallback` must load when the rest cannot.
"""
