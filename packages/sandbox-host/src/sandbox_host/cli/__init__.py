"""The `hass-sandbox` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path
import sys

from homeassistant.config import get_default_config_dir
from homeassistant.exceptions import HomeAssistantError

from .assign import assign
from .classify import classify
from .install import install, uninstall
from .status import status


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit code."""
    parser = _parser()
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
        sys.stderr.write(f"hass-sandbox: {err}\n")
        return 1
    sys.stdout.write(f"{report}\n")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hass-sandbox",
        description="Run Home Assistant's integrations in processes of their own.",
    )
    _add_config_option(parser, Path(get_default_config_dir()))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in (install, uninstall, assign, status, classify):
        summary = (command.__doc__ or "").partition("\n")[0]
        each = commands.add_parser(
            command.__name__, help=summary, description=command.__doc__
        )
        each.set_defaults(command=command)
        # A default here would replace a folder that was named before the command.
        _add_config_option(each, argparse.SUPPRESS)
        if command is assign:
            each.add_argument(
                "domain", metavar="DOMAIN", help="the integration, such as moon"
            )
            each.add_argument(
                "group", metavar="GROUP", help="any name; main is no sandbox"
            )
            each.add_argument(
                "--file",
                dest="files",
                action="append",
                default=[],
                metavar="PATH",
                help="a further file or folder of the integration's, relative to the"
                " config folder; later moves carry it too (may be repeated)",
            )
        elif command is uninstall:
            each.add_argument(
                "--bring-home",
                action="store_true",
                help="first move every sandboxed integration to main, with its data",
            )
    return parser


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
