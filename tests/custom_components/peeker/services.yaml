look:
meddle:
