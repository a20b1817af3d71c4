"""Print what Home Assistant would install for a home with the listed integrations.

The arguments are files of domains, to which the default integrations are added.
"""

import ast
from collections.abc import Iterable
import json
from pathlib import Path
import sys

import homeassistant
from homeassistant.const import BASE_PLATFORMS

SOURCE = Path(homeassistant.__file__).parent
ALWAYS_SET_UP = {
    "CORE_INTEGRATIONS",
    "DEFAULT_INTEGRATIONS",
    "LOGGING_AND_HTTP_DEPS_INTEGRATIONS",
}


def default_domains() -> set[str]:
    """Read the defaults from the source: importing it takes their requirements."""
    statements = ast.parse((SOURCE / "bootstrap.py").read_text()).body
    assigned = {
        ast.unparse(statement.targets[0]): statement.value
        for statement in statements
        if isinstance(statement, ast.Assign)
    }
    named = {
        node.value
        for name in ALWAYS_SET_UP
        for node in ast.walk(assigned[name])
        if isinstance(node, ast.Constant)
    }
    # These two are named only so that they load early if they are configured.
    return (named | BASE_PLATFORMS) - {"isal", "sentry"}


def requirements_of(domains: Iterable[str]) -> set[str]:
    """Collect requirements as Home Assistant does, through all dependencies."""
    pending, seen, found = set(domains), set(), set()
    while pending:
        domain = pending.pop()
        seen.add(domain)
        path = SOURCE / "components" / domain / "manifest.json"
        manifest = json.loads(path.read_text())
        found.update(manifest.get("requirements", ()))
        for key in ("dependencies", "after_dependencies"):
            pending |= set(manifest.get(key, ())) - seen
    return found


if __name__ == "__main__":
    lines = [
        line for each in sys.argv[1:] for line in Path(each).read_text().splitlines()
    ]
    listed = {domain for line in lines for domain in line.partition("#")[0].split()}
    print(*sorted(requirements_of(default_domains() | listed)), sep="\n")
