learn:
forget:
agents:
