"""From the words of the command to an agent that runs until it is told to stop."""

import asyncio
from functools import partial
import logging
import os
from pathlib import Path
import signal
import sys

from yarl import URL

from sandbox_protocol.errors import CodeError
from sandbox_protocol.link.codes import key_in

from ...confinement import linux
from .agent import Agent
from .dialing import address_of
from .errors import CommandError
from .folder import async_answering, claimed
from .keys import Keys
from .service_table import new_services

_LOGGER = logging.getLogger(__name__)


def serve_main(name: str, url: str, keep: Path, code: str) -> bool:
    """Be a group's client until a signal stops it, or raise `CommandError`.

    Return True if it has instead stopped for an update that is ready to run.
    """
    if sys.platform != "linux":
        raise CommandError("A sandbox on another machine needs Linux")
    # Else a child of the same user could read the key out of this process.
    linux.prctl(linux.PR_SET_DUMPABLE, 0)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    # A child may be another user, and must be able to read its code.
    os.umask(0o022)
    main = address_of(url)
    try:
        opener = key_in(code) if code.strip() else None
        os.fspath(keep).encode()
    except CodeError as err:
        raise CommandError(str(err)) from err
    except UnicodeEncodeError as err:
        raise CommandError("The name of the folder to keep must be UTF-8") from err
    with claimed(keep):
        return asyncio.run(_async_serve(name, main, keep, Keys(keep, opener)))


async def _async_serve(name: str, main: URL, keep: Path, keys: Keys) -> bool:
    stop = asyncio.Event()
    for each in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(each, stop.set)
    services = partial(new_services, keep=keep, url=str(main))
    agent = Agent(name, main, keep, keys, services)
    async with async_answering(keep, agent.state):
        await agent.async_run(stop)
    _LOGGER.info("Starting the update" if agent.has_updated else "Stopped")
    return agent.has_updated
