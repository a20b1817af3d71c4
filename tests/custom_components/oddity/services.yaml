show:
store:
