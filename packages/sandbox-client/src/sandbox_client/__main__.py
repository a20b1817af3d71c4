"""`python -m sandbox_client --name GROUP --url URL`."""

import argparse
from pathlib import Path
from typing import NoReturn

from sandbox_protocol import UnsupportedUrlError
from sandbox_protocol.wire.urls import EXTERNAL_SOCKET, STDIO, socket_path

from .launch.child import serve
from .launch.external import serve_for_good
from .launch.keeper import Lifeline


def main() -> NoReturn:
    """Start a child cold, or be an external group's client."""
    parser = argparse.ArgumentParser(
        prog="python -m sandbox_client",
        description="Run the integrations of one sandbox group for Home Assistant.",
    )
    parser.add_argument("--name", required=True, help="the group's name")
    parser.add_argument(
        "--url",
        default=STDIO,
        help=f"{STDIO} (the default) or unix://PATH. An external group's socket is"
        f" sandbox/GROUP/{EXTERNAL_SOCKET} in the config folder, and is waited for",
    )
    parser.add_argument("--lifeline", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--stacks", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    try:
        path = socket_path(arguments.url)
    except UnsupportedUrlError as err:
        parser.error(str(err))
    if path and Path(path).name == EXTERNAL_SOCKET:
        serve_for_good(arguments.name, Path(path).absolute())
    lifeline = None if arguments.lifeline is None else Lifeline(arguments.lifeline)
    serve(arguments.name, arguments.url, lifeline, arguments.stacks)


if __name__ == "__main__":
    main()
