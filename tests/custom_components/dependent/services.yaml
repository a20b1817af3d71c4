count:
erase:
