# The client of a sandbox on another machine (deploy/), or of an external group
# (compose.yaml here). Build it from the root of the checkout.
FROM python:3.14-slim AS build
# An external group needs main's release. On another machine, the client follows main.
ARG HOME_ASSISTANT=2026.12.4
ARG UV=0.13.8
RUN python -m pip install --no-cache-dir "uv==$UV"
WORKDIR /src
COPY LICENSE LICENSE
COPY packages/sandbox-protocol packages/sandbox-protocol
COPY packages/sandbox-client packages/sandbox-client
# Both packages come from the checkout, so neither name is looked up in an index.
RUN python -m venv --without-pip /opt/sandbox \
    && uv pip install --python /opt/sandbox \
        "homeassistant==$HOME_ASSISTANT" ./packages/sandbox-protocol ./packages/sandbox-client
# This adds what Home Assistant's components need, and compiles what every start imports.
RUN /opt/sandbox/bin/python -m sandbox_client.launch.remote.updating.equipping

FROM python:3.14-slim
COPY --from=build /opt/sandbox /opt/sandbox
# An external group's `user` in main's configuration, and its socket. The files in
# deploy/ choose another user, and a later --url replaces this one.
USER 10001:10001
ENTRYPOINT ["/opt/sandbox/bin/python", "-P", "-m", "sandbox_client", "--url", "unix:///data/sandbox.sock"]
CMD ["--name", "remote"]
