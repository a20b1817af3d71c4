assign:
  fields:
    integration:
      required: true
      example: moon
      selector:
        text:
    group:
      required: true
      example: built-in
      selector:
        text:
    files:
      example: zigbee.db
      selector:
        text:
          multiple: true
