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
grant:
  fields: &grant_fields
    integration:
      required: true
      example: moon
      selector:
        text:
    read:
      example: "area:kitchen"
      selector: &values
        text:
          multiple: true
    tokens:
      example: "camera.porch"
      selector: *values
    history:
      example: "sensor.*"
      selector: *values
    control:
      example: "light.desk"
      selector: *values
    actions:
      example: "notify.*"
      selector: *values
    listen:
      example: "automation_reloaded"
      selector: *values
    fire:
      example: "doorbell_rang"
      selector: *values
    files:
      example: "automations.yaml"
      selector: *values
    mqtt_subscribe:
      example: "garden/#"
      selector: *values
    mqtt_publish:
      example: "garden/+/set"
      selector: *values
    connect:
      example: "core-mosquitto:1883"
      selector: *values
    connect_local:
      example: "localhost:1883"
      selector: *values
    listen_port:
      example: "162"
      selector: *values
    ping:
      example: "*"
      selector: *values
    bluetooth_scan:
      example: "A4:C1:38:12:34:56"
      selector: *values
    bluetooth_connect:
      example: "A4:C1:38:12:34:56"
      selector: *values
    cameras:
      example: camera.porch
      selector: *values
    account:
      example: Wall tablet
      selector: *values
    use:
      example: dashboards
      selector: *values
    sentences:
      example: "good night"
      selector: *values
    tools:
      example: assist
      selector: *values
    add_tools:
      example: assist
      selector: *values
revoke:
  fields:
    <<: *grant_fields
    all:
      selector:
        boolean:
grants:
  fields:
    integration:
      example: moon
      selector:
        text:
go_back:
  fields:
    integration:
      required: true
      example: moon
      selector:
        text:

restart:
  fields:
    integration:
      required: true
      example: moon
      selector:
        text:
