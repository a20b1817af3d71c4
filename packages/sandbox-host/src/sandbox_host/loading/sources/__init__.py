"""Custom code from a git source, in place of a folder in `custom_components`."""
