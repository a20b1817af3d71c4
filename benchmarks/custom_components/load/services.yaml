tick:
