"""The order of the table of features means nothing."""

import asyncio
from collections import Counter
import json
import os
from pkgutil import resolve_name
import random
import socket
import subprocess
import sys

from homeassistant.core import HomeAssistant

from sandbox_client.runtime import feature_table, optional
from sandbox_client.runtime.runtime import SandboxRuntime
from sandbox_protocol import Channel, Transport
from sandbox_protocol.messages.lifecycle.capabilities_pb2 import Off
from sandbox_protocol.messages.lifecycle.core_pb2 import CoreConfig, Start
from sandbox_protocol.messages.storage.storage_pb2 import LoadStore, StoreContent
from sandbox_protocol.tables.classes import home_assistant_codec
from sandbox_protocol.tables.fields import CORE_CONFIG

SHUFFLES = 24


def test_a_child_is_the_same_in_any_order(tmp_path):
    # Features patch the process, so each order gets a fork of a fresh one.
    done = subprocess.run(
        [sys.executable, __file__, tmp_path], stdout=subprocess.PIPE, check=True
    )
    children = [json.loads(line) for line in done.stdout.splitlines()]
    orders = {tuple(each.pop("order")) for each in children}

    assert len(orders) == SHUFFLES
    assert {len(each) for each in orders} == {len(feature_table.FEATURES)}
    assert children[0]["port"] == 8124
    assert children[0]["sought"] == 1
    for each in children:
        assert each == children[0]


async def describe_child(folder):
    """Start a child, and return all that the order of its features might change."""
    ends = [end.detach() for end in socket.socketpair()]
    main, channel = (
        Channel(Transport(end, end), home_assistant_codec(resolve_name), "peer")
        for end in ends
    )
    pushed = Counter()
    main._receive_push = lambda envelope: pushed.update([envelope.type])

    async def load_nothing(request):
        return StoreContent()

    main.on_call(LoadStore, load_nothing)
    runtime = SandboxRuntime("test", channel)
    main.start()
    channel.start()
    blank = HomeAssistant(folder).config
    config = {name: getattr(blank, name) for name in CORE_CONFIG} | {
        "allowlist_external_dirs": [],
        "has_supervisor": False,
        "api": ["127.0.0.1", "127.0.0.1", 8124, False],
        "time_zone": "UTC",
        "unit_system": "metric",
    }
    start = Start(
        config_dir=folder,
        requirements_dir=folder,
        core_stores=b"{}",
        granted_paths={".cache": f"{folder}/granted"},
        config=CoreConfig(values=main.codec.values.encode(config)),
    )
    off = await main.call(start, Off)
    hass, features = runtime.features.hass, runtime.features._registered
    by_name = {kind.__name__: each for kind, each in features.items()}
    sought = []
    by_name["ConfigFileWatcher"]._ask = lambda _, name: sought.append(name)
    hass.config.path("secrets.yaml")
    return {
        "order": list(by_name),
        "off": dict(off.causes),
        "pushed": {k: v for k, v in pushed.items() if "Log" not in k},
        "handlers": sorted({*channel._push_handlers, *channel._call_handlers}),
        "listeners": hass.bus.async_listeners(),
        "data": sorted(map(str, hass.data)),
        "port": hass.http.server_port,
        "sought": len(sought),
        "copies": str(by_name["FileReceiver"].folder),
        "entry store": sorted(
            type(each).__name__ for each in vars(hass.config_entries._store).values()
        ),
    }


def depth_first(kinds):
    """Return another valid order. graphlib's go level by level, which hides needs."""
    order = {}
    for kind in kinds:
        order |= dict.fromkeys([*depth_first(kind.needed.values()), kind])
    return list(order)


if __name__ == "__main__":
    optional.survey()
    home_assistant_codec(resolve_name)
    for seed in range(SHUFFLES):
        if not (pid := os.fork()):
            random.Random(seed).shuffle(feature_table.FEATURES)
            if seed % 2:
                feature_table.in_order = depth_first
            loop = asyncio.new_event_loop()
            child = loop.run_until_complete(describe_child(sys.argv[1]))
            os.write(1, f"{json.dumps(child)}\n".encode())
            os._exit(0)
        assert os.waitpid(pid, 0)[1] == 0
