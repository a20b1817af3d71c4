point:
