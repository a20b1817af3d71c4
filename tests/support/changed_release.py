"""Loads one side many times, each time with something of Home Assistant's changed.

`python -m tests.support.changed_release SIDE` reads a list of changes and prints what
became of each. One process imports Home Assistant, and each change gets a fork of it.
"""

from annotationlib import Format, get_annotations
import asyncio
from contextlib import suppress
from functools import partial
import gc
from importlib import import_module
import json
import logging
import os
from pathlib import Path
from pkgutil import resolve_name
import re
import socket
import sys
from tempfile import TemporaryDirectory
import traceback
from types import ModuleType
from unittest.mock import MagicMock

from homeassistant.core import HomeAssistant

from sandbox_protocol import Channel, RemoteError, Transport
from sandbox_protocol.messages.lifecycle.capabilities_pb2 import Off
from sandbox_protocol.messages.lifecycle.core_pb2 import Start
from sandbox_protocol.messages.storage.storage_pb2 import LoadStore, StoreContent
from sandbox_protocol.tables.classes import home_assistant_codec


def take_name(name):
    if "~" in name:
        word, read = rf"\b{name.partition('~')[2]}\b".encode(), Path.read_bytes
        Path.read_bytes = lambda path: re.sub(word, b"renamed", read(path))
        return
    module, _, path = name.partition(":")
    owner_name, _, member = path.rpartition(".")
    owner = resolve_name(f"{module}:{owner_name}")
    if isinstance(owner, ModuleType):
        hide(owner, member)
        return
    for each in owner.__mro__[:-1]:
        if member in vars(each):
            real = vars(each)[member]
            hidden = (HiddenData if hasattr(real, "__set__") else Hidden)(real)
            # A mapped class of the recorder's refuses the usual way.
            type.__setattr__(each, member, hidden)
        if member in (assigned := vars(each).get("__static_attributes__", ())):
            each.__static_attributes__ = tuple(set(assigned) - {member})
        undeclare(each, member)


def refuse_us():
    """Leave a name to Home Assistant's own code, which a refactoring would mend."""
    if sys._getframe(2).f_globals["__name__"].startswith("sandbox_"):
        raise AttributeError("renamed")


class Hidden:
    def __init__(self, real):
        self.real = real

    def __get__(self, instance, owner):
        refuse_us()
        get = getattr(self.real, "__get__", None)
        return get(instance, owner) if get else self.real


class HiddenData(Hidden):
    def __set__(self, instance, value):
        self.real.__set__(instance, value)


def hide(module, member):
    class Changed(ModuleType):
        def __getattribute__(self, name):
            if name == member:
                refuse_us()
            return super().__getattribute__(name)

    module.__class__ = Changed


def undeclare(cls, member):
    if member in (declared := get_annotations(cls, format=Format.STRING)):
        del declared[member]
        cls.__annotate__ = lambda format: declared
        cls.__annotations__ = declared


def break_import(module):
    sys.modules[module] = None


def break_registration(name):
    """Have a feature fail once it has put its handlers in place."""
    feature = resolve_name(name)
    register = feature.register

    def fail(self):
        register(self)
        raise AttributeError("renamed")

    feature.register = fail


def channel_over(end):
    transport = Transport(end.fileno(), end.fileno())
    return Channel(transport, home_assistant_codec(resolve_name), "peer")


def outcome(off, features, channel):
    return {
        "off": sorted(off),
        "features": sorted(
            f"{type(each).__module__}:{type(each).__name__}"
            for each, capability in features.items()
            if capability not in off
        ),
        "handlers": sorted(
            {*channel._push_handlers, *channel._call_handlers}
            # It shares its file with an essential feature's messages.
            - {"sandbox.gaps.Reach"}
        ),
    }


async def host(folder):
    from sandbox_host.ha.check import verify

    if gone := verify():
        return {"refused": " ".join(gone)}
    for each in ("admin.startup", "loading.stand_in", "loading.resolving"):
        import_module(f"sandbox_host.{each}")
    from sandbox_host.ha.entries import open_entries
    from sandbox_host.session.bridge import SandboxBridge

    hass, ends = HomeAssistant(folder), socket.socketpair()
    open_entries(hass, {})
    bridge = SandboxBridge(hass, MagicMock(), channel_over(ends[0]))
    return outcome(bridge.off.causes, bridge._features, bridge.channel)


async def client(folder):
    from sandbox_client.runtime.runtime import SandboxRuntime

    async def load_nothing(request):
        return StoreContent()

    ends = socket.socketpair()
    main, channel = map(channel_over, ends)
    main.on_call(LoadStore, load_nothing)
    runtime = SandboxRuntime("test", channel)
    main.start()
    channel.start()
    start = Start(config_dir=folder, requirements_dir=folder, core_stores=b"{}")
    try:
        off = await main.call(start, Off)
    except RemoteError as err:
        return {"refused": str(err)}
    features = runtime.features
    kept = {v: features._capabilities[k] for k, v in features._registered.items()}
    return outcome(set(off.causes), kept, channel)


def in_fork(work):
    """Run `work` in a fork, and return its result."""
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        try:
            result = work()
        except BaseException:  # noqa: BLE001
            result = {"error": traceback.format_exc()}
        with os.fdopen(writer, "w") as pipe:
            json.dump(result, pipe)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        result = json.load(pipe)
    os.waitpid(pid, 0)
    return result


def main(side, folder):
    def load(change=None):
        if change:
            globals()[change[0]](change[1])
        return asyncio.new_event_loop().run_until_complete(side(folder))

    logging.disable(logging.CRITICAL)
    for module in in_fork(lambda: load() and list(sys.modules)):
        if not module.startswith(("sandbox_client", "sandbox_host")):
            # Some extensions are listed under a name that cannot be imported.
            with suppress(ImportError):
                import_module(module)
    home_assistant_codec(resolve_name)
    gc.freeze()
    results = [in_fork(partial(load, each)) for each in json.load(sys.stdin)]
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(globals()[sys.argv[1]], temporary)
