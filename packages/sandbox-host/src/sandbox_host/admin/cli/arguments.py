"""Reads the command line, and runs the command."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
import sys
from typing import Any

from homeassistant.config import get_default_config_dir
from homeassistant.exceptions import HomeAssistantError

from ...access.grants.kinds import KINDS, usage
from .commands import (
    assign,
    classify,
    grant,
    grants,
    install,
    revoke,
    status,
    uninstall,
)
from .progress import Progress


class _Parser(argparse.ArgumentParser):
    """Ends the line of progress before it prints, and suggests a command's name."""

    def __init__(self, progress: Progress, **options: Any) -> None:
        super().__init__(suggest_on_error=True, **options)
        self._progress = progress

    def format_usage(self) -> str:
        self._progress.end()
        return super().format_usage()

    def format_help(self) -> str:
        self._progress.end()
        return super().format_help()


def run(argv: Sequence[str] | None, progress: Progress) -> int:
    """Run the command that the arguments name, and return the exit code."""
    parser = _parser(progress)
    arguments = vars(parser.parse_args(argv))
    if (command := arguments.pop("command", None)) is None:
        parser.exit(2, parser.format_help())
    config_dir = arguments.pop("config").expanduser().absolute()
    try:
        if not config_dir.is_dir():
            raise HomeAssistantError(
                f"{config_dir} is not a folder. Name Home Assistant's config folder"
                " with --config"
            )
        report = command(config_dir, **arguments)
    except (HomeAssistantError, OSError) as err:
        progress.end()
        sys.stderr.write(f"hass-sandbox: {err}\n")
        return 1
    progress.end()
    sys.stdout.write(f"{report}\n")
    return 0


def _parser(progress: Progress) -> argparse.ArgumentParser:
    parser = _Parser(
        progress,
        prog="hass-sandbox",
        description="Run Home Assistant's integrations in processes of their own.",
    )
    _add_config_option(parser, Path(get_default_config_dir()))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command, add_arguments in (
        (install, None),
        (uninstall, _uninstall_arguments),
        (assign, _assign_arguments),
        (grant, _grant_arguments),
        (revoke, _revoke_arguments),
        (grants, partial(_add_domain, nargs="?")),
        (status, _status_arguments),
        (classify, None),
    ):
        summary = (command.__doc__ or "").partition("\n")[0]
        each = commands.add_parser(
            command.__name__,
            progress=progress,
            help=summary,
            description=command.__doc__,
        )
        each.set_defaults(command=command)
        # A default here would replace a folder that was named before the command.
        _add_config_option(each, argparse.SUPPRESS)
        if add_arguments:
            add_arguments(each)
    return parser


def _assign_arguments(parser: argparse.ArgumentParser) -> None:
    _add_domain(parser)
    parser.add_argument("group", metavar="GROUP", help="any name; main is no sandbox")
    parser.add_argument(
        "--file",
        dest="files",
        action="append",
        default=[],
        metavar="PATH",
        help="a further file or folder of the integration's, relative to the"
        " config folder; later moves carry it too (may be repeated)",
    )


def _status_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", dest="as_json", action="store_true", help="print JSON, for a program"
    )


def _uninstall_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bring-home",
        action="store_true",
        help="first move every sandboxed integration to main, with its data",
    )


def _grant_arguments(parser: argparse.ArgumentParser) -> None:
    _add_domain(parser)
    for kind, meaning in KINDS.items():
        parser.add_argument(
            f"--{kind.replace('_', '-')}",
            action="append",
            default=[],
            metavar=meaning.metavar,
            help=f"{usage(kind)} (may be repeated)",
        )


def _revoke_arguments(parser: argparse.ArgumentParser) -> None:
    _grant_arguments(parser)
    parser.add_argument("--all", action="store_true", help="every grant that it has")


def _add_domain(parser: argparse.ArgumentParser, nargs: str | None = None) -> None:
    parser.add_argument(
        "domain", nargs=nargs, metavar="DOMAIN", help="the integration, such as moon"
    )


def _add_config_option(parser: argparse.ArgumentParser, default: object) -> None:
    usual = get_default_config_dir().replace("%", "%%")
    parser.add_argument(
        "-c",
        "--config",
        type=Path,
        default=default,
        metavar="DIR",
        help=f"Home Assistant's config folder (default: {usual})",
    )
