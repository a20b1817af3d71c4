run:
  fields:
    deed:
      required: true
      selector:
        text:
reset:
targets:
blink:
  target:
    entity:
      integration: gadget
