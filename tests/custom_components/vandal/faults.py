import asyncio
import ctypes
from importlib import import_module
import logging
import os
from pathlib import Path
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time

from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.storage import Store
from homeassistant.util import dt as dt_util

_LOGGER = logging.getLogger(__name__)

MIB = 1024 * 1024
_hoard = []


def _wait(seconds=200):
    threading.Event().wait(seconds)


def relapse(hass, entry, stage, how):
    (Path.home() / f"vandal.{stage}").write_text(how)


def segfault(hass, entry):
    ctypes.string_at(0)


def exit_at_once(hass, entry):
    os._exit(3)


def exit_politely(hass, entry):
    threading.Thread(target=_wait).start()
    sys.exit("No more")


def vanish(hass, entry):
    """End without a stack."""
    os.kill(os.getpid(), signal.SIGKILL)


def dump_stacks(hass, entry):
    signal.raise_signal(signal.SIGUSR1)


def jot(hass, entry, text=None):
    """Keep a file that is not named after the integration."""
    path = Path(hass.config.path("notes.txt"))
    if text:
        path.write_text(text)
    return path.read_text()


def block_loop(hass, entry, seconds=200):
    _wait(seconds)


async def starve_executor(hass, entry):
    await asyncio.gather(*(hass.async_add_executor_job(_wait) for _ in range(70)))


def import_slowly(hass, entry):
    import_module(".slow", __package__)


def import_for_ever(hass, entry):
    import_module(".stuck", __package__)


def leak_memory(hass, entry):
    _hoard.append(b"x" * (300 * MIB))


def leak_files(hass, entry):
    _hoard.extend(socket.socket() for _ in range(150))


def leak_threads(hass, entry):
    for _ in range(100):
        threading.Thread(target=_wait).start()


def leak_processes(hass, entry):
    _hoard.extend(subprocess.Popen(["sleep", "200"]) for _ in range(6))


def leave_thread(hass, entry):
    threading.Thread(target=_wait).start()


def make_noise(hass, entry):
    print("noise " * 50_000, flush=True)
    os.write(1, b"\xff" * 4096)
    sys.stderr.write("e" * (8 * MIB))
    return [sys.stdin.read(), os.read(0, 100).decode()]


def change_process(hass, entry):
    ssl._create_default_https_context = ssl._create_unverified_context
    os.environ.update(TZ="Asia/Tokyo", VANDAL="was here")
    time.tzset()
    dt_util.set_default_time_zone(dt_util.UTC)


async def flood_log(hass, entry, count):
    def log():
        for number in range(count):
            _LOGGER.error("Retry %d failed", number)

    log()
    await hass.async_add_executor_job(log)


def flood_events(hass, entry, count, size=0):
    for number in range(count):
        hass.bus.async_fire("vandal_tick", {"number": number, "padding": "x" * size})


def flood_states(hass, entry, count, size=0):
    for number in range(count):
        entry.runtime_data.show(number, padding=str(number).ljust(size))


def flood_entry(hass, entry, count, size):
    for number in range(count):
        data = {"number": number, "padding": "x" * size}
        hass.config_entries.async_update_entry(entry, data=data)


def flood_ids(hass, entry, count):
    for number in range(count):
        hass.states.async_set(f"vandal.number_{number}", "on")
        dr.async_get(hass).async_get_or_create(
            config_entry_id=entry.entry_id, identifiers={("vandal", str(number))}
        )


def write_entry(hass, entry, value):
    unfit = {"object": object(), "bytes": b"\xff", "huge": "x" * (5 * MIB)}
    hass.config_entries.async_update_entry(entry, data={"kept": unfit[value]})


def set_options(hass, entry, **options):
    hass.config_entries.async_update_entry(entry, options=options)
    return dict(entry.data)


def show(hass, entry, value, size=0, lists=0):
    entry.runtime_data.show(value, padding="x" * size, lists=[[]] * lists)


async def save(hass, entry, letter, size):
    await Store(hass, 1, "vandal").async_save({"text": letter * size})


async def load(hass, entry):
    text = (await Store(hass, 1, "vandal").async_load())["text"]
    return ["".join(set(text)), len(text)]


async def die_saving(hass, entry, letter, size):
    """End while only the start of a write has left the process."""
    streams = hass.config_entries.runner.streams
    using, chunks = streams._using, iter(range(100))
    streams._using = lambda *args: (
        vanish(hass, entry) if next(chunks) == 10 else using(*args)
    )
    await save(hass, entry, letter, size)
