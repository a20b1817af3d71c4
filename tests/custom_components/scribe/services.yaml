reload:
look:
