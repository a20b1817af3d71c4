# Runs one sandbox on this machine, for a Home Assistant on another. The Sandbox panel
# shows the values:
#
#   GROUP=shed URL=ws://HOST:8123 PAIR=CODE docker compose -f deploy/compose.yaml up -d
#
# Set IMAGE to use a published image. Without it, this checkout is built.
name: sandbox-${GROUP:?Set GROUP to the name of the sandbox}

services:
  client:
    image: ${IMAGE:-hass-sandbox-client}
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command:
      - --name=${GROUP}
      - --url=${URL:?Set URL to the address of Home Assistant, as in ws://HOST:8123}
      - --keep=/keep
    environment:
      HASS_SANDBOX_PAIR: ${PAIR:-}
    # The panel shows it as the machine's name.
    hostname: sandbox-client
    volumes:
      # The key, the sandbox's files, and the client's updates of itself.
      - keep:/keep
      # For serial ports, under their stable names:
      # - /dev/serial:/dev/serial:ro
    # devices: [/dev/ttyUSB0]
    tmpfs: ["/tmp:size=64m"]
    read_only: true
    # On a kernel without Landlock, such as Raspberry Pi OS's, only another user id keeps
    # the integration from the key. These give it one. It has no capability itself.
    user: "0:0"
    cap_drop: [ALL]
    cap_add:
      - CHOWN
      - DAC_OVERRIDE
      - FOWNER
      - KILL
      - SETGID
      - SETUID
      # With the host's network, for pings and for ports below 1024:
      # - NET_BIND_SERVICE
      # - NET_RAW
    # For an integration that finds its devices by broadcast, or that they connect to:
    # network_mode: host
    security_opt: ["no-new-privileges:true"]
    mem_limit: 2g
    pids_limit: 1024
    healthcheck:
      test: [CMD, /opt/sandbox/bin/python, -P, -m, sandbox_client, --keep=/keep, --check=connected]
      interval: 30s
      timeout: 20s
      start_period: 15m
    logging:
      driver: local
    init: true
    # The integrations save their data first.
    stop_grace_period: 40s
    restart: unless-stopped

volumes:
  keep:
