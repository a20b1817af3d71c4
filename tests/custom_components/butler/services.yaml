claim:
feel:
overreach:
users:
