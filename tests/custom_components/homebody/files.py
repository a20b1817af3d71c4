import os
from pathlib import Path

from homeassistant.util.async_ import run_callback_threadsafe


def read(hass, name):
    path = hass.config.path(name)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113
        return None
    try:
        with open(path) as file:  # noqa: PTH123
            return file.read()
    except PermissionError:
        return None


def read_in_the_loop(hass, name):
    return run_callback_threadsafe(hass.loop, read, hass, name).result()


def publish(hass, name, text):
    folder = Path(hass.config.path("www", "homebody"))
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text)
