"""Config, options, subentry and repair flows."""
