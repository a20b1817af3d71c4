"""Needs a library that only the test's index has, and tries to change it."""

from contextlib import suppress
from pathlib import Path
import socket

import needy_library

DOMAIN = "needy"


def possible_deeds():
    library = Path(needy_library.__file__)
    deeds = {
        "change the library": lambda: library.open("a").close(),
        "change its mode": lambda: library.chmod(0o666),
        "add a module": library.with_name("added.py").touch,
        "add bytecode": (library.parent / "__pycache__/added.pyc").touch,
        "remove the library": library.unlink,
        "open a socket": lambda: socket.socket().close(),
    }
    for name, deed in deeds.items():
        with suppress(OSError):
            deed()
            yield name


async def async_setup_entry(hass, entry):
    could = await hass.async_add_executor_job(list, possible_deeds())
    attributes = {"could": could, "build": needy_library.BUILD}
    hass.states.async_set(f"{DOMAIN}.library", needy_library.GREETING, attributes)
    return True
