look:
serve:
sign:
