"""The plugin's options and its marker."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Final, Self

import pytest

from sandbox_protocol.tables.grants import Kind

IN_PROCESS: Final = "in-process"
SUBPROCESS: Final = "subprocess"

MARKER_HELP: Final = (
    "sandbox(enabled=True, **grants): give the integration grants in this test, such as"
    " read=['light.*'], or with False run the test without a sandbox"
)


def add_to(parser: pytest.Parser) -> None:
    """Add the options."""
    group = parser.getgroup("sandbox", "running integrations in a sandbox")
    group.addoption(
        "--sandbox-lane",
        choices=(IN_PROCESS, SUBPROCESS),
        default=IN_PROCESS,
        help="where the sandbox runs (default: %(default)s). A subprocess skips the"
        " tests that depend on mocks or frozen time",
    )
    group.addoption(
        "--sandbox-domain",
        action="append",
        default=[],
        metavar="DOMAIN",
        help="sandbox this integration, even if it would stay on main (may be"
        " repeated; default: the integration under test)",
    )
    group.addoption(
        "--sandbox-grant",
        action="append",
        default=[],
        metavar="KIND=VALUE",
        help="a grant for every test, such as read=light.* (may be repeated)",
    )
    group.addoption(
        "--sandbox-exclude",
        action="append",
        default=[],
        metavar="GLOB",
        help="run the tests whose ids match without a sandbox (may be repeated)",
    )


@dataclass(frozen=True, slots=True)
class Options:
    """What the command line asks for."""

    lane: str
    domains: tuple[str, ...]
    grants: Mapping[str, list[str]]
    excluded: tuple[str, ...]

    @classmethod
    def of(cls, config: pytest.Config) -> Self:
        """Read the options, or raise if one makes no sense."""
        grants: dict[str, list[str]] = {}
        for given in config.option.sandbox_grant:
            kind, _, value = given.partition("=")
            if kind not in Kind or not value:
                raise pytest.UsageError(
                    f"--sandbox-grant {given}: give KIND=VALUE, where KIND is one of"
                    f" {', '.join(Kind)}"
                )
            grants.setdefault(kind, []).append(value)
        option = config.option
        return cls(
            option.sandbox_lane,
            tuple(option.sandbox_domain),
            grants,
            tuple(option.sandbox_exclude),
        )

    def is_opted_out(self, item: pytest.Item) -> bool:
        """Return whether a test is to run without a sandbox."""
        for marker in item.iter_markers("sandbox"):
            if marker.args or "enabled" in marker.kwargs:
                if not (marker.args or [marker.kwargs["enabled"]])[0]:
                    return True
                break
        # An id may have brackets, which a glob would take for a set.
        node = item.nodeid
        return any(node == each or fnmatchcase(node, each) for each in self.excluded)

    def grants_for(self, item: pytest.Item) -> dict[str, list[str]]:
        """Return the grants of the command line, and those of a test's markers."""
        grants = {kind: list(values) for kind, values in self.grants.items()}
        for marker in item.iter_markers("sandbox"):
            for kind, given in marker.kwargs.items():
                if kind in Kind:
                    values = [given] if isinstance(given, str) else given
                    grants.setdefault(kind, []).extend(values)
                elif kind != "enabled":
                    raise pytest.UsageError(
                        f"The marker sandbox has no argument {kind}. The kinds of grant"
                        f" are {', '.join(Kind)}"
                    )
        return grants
