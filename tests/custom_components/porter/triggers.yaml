opened:
  target:
    entity:
      domain: switch
