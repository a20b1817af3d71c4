ask:
