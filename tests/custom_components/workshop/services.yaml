set:
wipe:
