look:
