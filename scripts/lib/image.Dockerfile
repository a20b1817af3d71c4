# What scripts/test-image runs: Home Assistant's image, with this checkout and pytest.
ARG TAG=stable
FROM homeassistant/home-assistant:${TAG}

# The tests need more than BusyBox's own programs. Here, gcc links with musl.
RUN apk add --no-cache coreutils gcc iproute2 linux-headers musl-dev util-linux \
    && ln -s gcc /usr/bin/musl-gcc

COPY . /checkout
WORKDIR /checkout
# Home Assistant's own packages stay as the image has them.
RUN grep -E '^(pytest(-asyncio|-timeout|-xdist)?|syrupy)==' requirements/dev.txt \
        | python3 -m uv pip install --python python3 --compile-bytecode --requirements - \
    && python3 -m uv pip install --python python3 --compile-bytecode --no-deps packages/*/

# The image's own entry point is s6, which would start a home. It does so with jemalloc.
ENTRYPOINT []
ENV LD_PRELOAD=/usr/local/lib/libjemalloc.so.2 \
    MALLOC_CONF=background_thread:true \
    REQUIRE_SERVERS=1
