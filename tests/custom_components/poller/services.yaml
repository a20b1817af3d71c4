ask:
hub:
