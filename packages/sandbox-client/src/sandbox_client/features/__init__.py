"""What crosses to main, one module for each feature.

The host has a module at the same path, and `proto/` has its messages there too.
"""
