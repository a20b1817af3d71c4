is_open:
  target:
    entity:
      domain: switch
