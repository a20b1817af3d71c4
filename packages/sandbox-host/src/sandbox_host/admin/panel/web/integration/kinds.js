/**
 * Each kind of permission: its icon, and what its values are. Text has an example.
 * @type {Record<string, {symbol: string, example?: string, isScope?: true, only?: string}>}
 */
export const KINDS = {
  read: { symbol: "eye-outline", isScope: true },
  control: { symbol: "gesture-tap", isScope: true },
  history: { symbol: "history", isScope: true },
  tokens: { symbol: "key-outline", isScope: true },
  cameras: { symbol: "cctv", isScope: true },
  account: { symbol: "account-key-outline", example: "Wall tablet" },
  use: { symbol: "puzzle-outline", example: "dashboards" },
  actions: { symbol: "play-circle-outline", example: "notify.mobile_app_phone" },
  listen: { symbol: "ear-hearing", example: "zha_event" },
  fire: { symbol: "bullhorn-outline", example: "doorbell_rang" },
  files: { symbol: "file-outline", example: "rooms.yaml" },
  mqtt_subscribe: { symbol: "download-network-outline", example: "zigbee2mqtt/#" },
  mqtt_publish: { symbol: "upload-network-outline", example: "zigbee2mqtt/lamp/set" },
  connect: { symbol: "lan-connect", example: "example.com:443" },
  connect_local: { symbol: "server-network", example: "core-mosquitto:1883" },
  listen_port: { symbol: "access-point-network", example: "80" },
  ping: { symbol: "radar", only: "*" },
  bluetooth_scan: { symbol: "bluetooth", example: "A4:C1:38:12:34:56" },
  bluetooth_connect: { symbol: "bluetooth-connect", example: "A4:C1:38:12:34:56" },
  sentences: { symbol: "microphone-outline", example: "good night" },
  tools: { symbol: "robot-outline", example: "assist" },
  add_tools: { symbol: "toolbox-outline", example: "assist" },
};
