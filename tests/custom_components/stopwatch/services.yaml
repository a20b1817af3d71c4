read:
stall:
