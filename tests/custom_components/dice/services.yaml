roll:
