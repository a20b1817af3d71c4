"""What stops the runner from giving a figure."""


class CompatError(Exception):
    """Bad input, or a pytest run that cannot be trusted. The message says which."""
