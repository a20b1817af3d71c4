use:
