knock:
bolt:
forge:
