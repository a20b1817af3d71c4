"""`python -m sandbox_client --name GROUP --url URL`.

Each role imports only what it needs: a probe must be quick, and a child small.
"""

from argparse import SUPPRESS, ArgumentParser, Namespace
import os
from pathlib import Path
import signal
import sys
from typing import NoReturn

from sandbox_protocol import UnsupportedUrlError
from sandbox_protocol.wire.urls import EXTERNAL_SOCKET, STDIO, is_web_url, socket_path

from .launch.remote.errors import CommandError

_CODE_VARIABLE = "HASS_SANDBOX_PAIR"


def main() -> NoReturn:
    """Start a child cold, or be the client of a remote or an external group."""
    parser = _parser()
    arguments = parser.parse_args()
    try:
        if arguments.check:
            _check(arguments)
        if arguments.name is None:
            parser.error("the following arguments are required: --name")
        if is_web_url(arguments.url):
            _serve_remotely(arguments)
        _serve_locally(arguments)
    except UnsupportedUrlError as err:
        parser.error(str(err))
    except CommandError as err:
        parser.exit(2, f"{err}\n")


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="python -m sandbox_client",
        description="Run the integrations of one sandbox group for Home Assistant.",
    )
    parser.add_argument("--name", help="the group's name")
    parser.add_argument(
        "--url",
        default=STDIO,
        help="the address of Home Assistant on another machine, as in ws://HOST:8123"
        f" or wss://HOST. Or {STDIO} (the default), or unix://PATH. An external"
        f" group's socket is sandbox/GROUP/{EXTERNAL_SOCKET} in the config folder, and"
        " is waited for",
    )
    parser.add_argument(
        "--pair",
        metavar="CODE",
        nargs="+",
        help="the code from the Sandbox panel, which is needed only the first time."
        f" It can also be given in {_CODE_VARIABLE}",
    )
    parser.add_argument(
        "--keep", metavar="DIR", help="the folder for this machine's key and files"
    )
    parser.add_argument(
        "--check",
        nargs="?",
        const="alive",
        choices=("alive", "connected"),
        type=str.lower,
        help="only ask the client that has DIR how it is, and exit with 0 if it is so",
    )
    parser.add_argument("--lifeline", type=int, help=SUPPRESS)
    parser.add_argument("--stacks", type=int, help=SUPPRESS)
    return parser


def _keep(arguments: Namespace) -> Path:
    if not (arguments.keep or "").strip():
        raise CommandError("Add --keep DIR: the folder for this machine's key")
    return Path(os.path.expanduser(arguments.keep)).resolve()  # noqa: PTH111


def _check(arguments: Namespace) -> NoReturn:
    from .launch.remote.folder import CONNECTED, probe  # noqa: PLC0415

    state = probe(keep := _keep(arguments))
    print(state or f"No client answers in {keep}")  # noqa: T201
    sys.exit(not (state == CONNECTED if arguments.check == "connected" else state))


def _serve_remotely(arguments: Namespace) -> NoReturn:
    from .launch.remote.updating.environments import Environments  # noqa: PLC0415

    # Until the agent takes these over, there is nothing to put in order.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: sys.exit(0))
    # The first installation may no longer be able to import the rest.
    (environments := Environments(keep := _keep(arguments))).enter_current()
    from .launch.remote.command import serve_main  # noqa: PLC0415

    # No child may inherit it.
    inherited = os.environ.pop(_CODE_VARIABLE, "")
    code = " ".join(arguments.pair or ()).strip() or inherited
    if serve_main(arguments.name, arguments.url, keep, code):
        environments.enter_current()
        sys.exit("The update does not start")
    sys.exit(0)


def _serve_locally(arguments: Namespace) -> NoReturn:
    from .launch.child import serve  # noqa: PLC0415
    from .launch.external import serve_for_good  # noqa: PLC0415
    from .launch.keeper import Lifeline  # noqa: PLC0415

    path = socket_path(arguments.url)
    if arguments.pair or arguments.keep:
        raise CommandError("--pair and --keep need a --url such as ws://HOST:8123")
    if path and Path(path).name == EXTERNAL_SOCKET:
        serve_for_good(arguments.name, Path(path).absolute())
    lifeline = None if arguments.lifeline is None else Lifeline(arguments.lifeline)
    serve(arguments.name, arguments.url, lifeline, arguments.stacks)


if __name__ == "__main__":
    main()
