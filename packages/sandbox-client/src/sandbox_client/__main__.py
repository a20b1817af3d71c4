"""`python -m sandbox_client --name GROUP --url URL`."""

import argparse
import gc
import os
import socket
import sys
from typing import NoReturn

from sandbox_protocol import UnsupportedUrlError
from sandbox_protocol.urls import STDIO, socket_path

from . import process, stacks
from .keeper import become_child


def main() -> NoReturn:
    """Connect to main, and serve it until it says stop or goes away."""
    parser = argparse.ArgumentParser(
        prog="python -m sandbox_client",
        description="Run the integrations of one sandbox group for Home Assistant.",
    )
    parser.add_argument("--name", required=True, help="the group's name")
    parser.add_argument(
        "--url", default=STDIO, help=f"{STDIO} (the default) or unix://PATH"
    )
    parser.add_argument("--lifeline", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--stacks", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    try:
        path = socket_path(arguments.url)
    except UnsupportedUrlError as err:
        parser.error(str(err))

    if path is None:
        reader, writer = process.take_stdio()
    else:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(path)
        except OSError as err:
            sys.exit(f"Cannot connect to {arguments.url}: {err.strerror or err}")
        reader = writer = connection.detach()

    give_way = None
    if arguments.lifeline is not None:
        give_way = become_child(arguments.lifeline, private=(reader, writer))
    dumps = os.dup(2) if arguments.stacks is None else arguments.stacks
    os.set_inheritable(dumps, False)
    stacks.report_to(dumps)

    # Importing Home Assistant takes a second, which a mistake above need not wait for.
    # None of it is garbage, and looking for some would take a fifth of that time.
    gc.disable()
    from .runtime import run  # noqa: PLC0415

    gc.freeze()
    gc.enable()
    if give_way:
        give_way()

    code = 1
    try:
        code = run(arguments.name, reader, writer)
    except BaseException as err:  # noqa: BLE001
        stacks.report_error(dumps, err)
        code = process.exit_code(err)
    finally:
        process.exit_now(code)


if __name__ == "__main__":
    main()
