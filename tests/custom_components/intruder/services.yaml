play:
