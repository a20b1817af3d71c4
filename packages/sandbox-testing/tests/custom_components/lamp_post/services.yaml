echo:
locate:
