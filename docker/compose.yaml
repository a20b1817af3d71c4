# Runs the external group `remote` beside a Home Assistant on this machine.
# CONFIG is the full path of Home Assistant's config folder.
services:
  remote:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        HOME_ASSISTANT: ${HOME_ASSISTANT:-2026.12.4}
    command: ["--name", "remote"]
    volumes:
      # The group's private folder, with main's socket in it. Never mount more of CONFIG.
      - ${CONFIG:?Set CONFIG to the config folder}/sandbox/remote:/data
    # Code and requirements, which the client gets again after each start.
    tmpfs: ["/tmp:exec,size=1g"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 1536m
    pids_limit: 512
    init: true
    restart: unless-stopped
