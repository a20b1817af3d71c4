keep:
