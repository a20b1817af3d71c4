# The client of an external group. Build it from the root of the checkout.
FROM python:3.14-slim AS build
# The release that main runs.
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
# This compiles what every start imports, since the client cannot write there.
RUN /opt/sandbox/bin/python -c "import sandbox_client.__main__, sandbox_client.runtime.runtime"

FROM python:3.14-slim
COPY --from=build /opt/sandbox /opt/sandbox
# The group's `user` in main's configuration.
USER 10001:10001
ENTRYPOINT ["/opt/sandbox/bin/python", "-P", "-m", "sandbox_client", "--url", "unix:///data/sandbox.sock"]
CMD ["--name", "remote"]
