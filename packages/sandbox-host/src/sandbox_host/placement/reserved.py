"""The domains that a custom integration cannot take over from Home Assistant."""

import re

from ..model.file_names import BUILT_IN_FOLDER
from .placer import Placer
from .rules import is_runtime

# Actions, views, commands, events and states all come about through one of these.
_USES_ITS_NAME = re.compile(r"register|fire|async_set\(|hass\.data")


def is_reserved_domain(placer: Placer, domain: str) -> bool:
    """Return whether a domain, and all that is named after it, is main's. This blocks.

    Core counts two kinds of integration as its runtime although they use no name:
    triggers such as `illuminance`, and the notice that replaces a removed one, such
    as `life360`. A custom integration of that name takes nothing from anyone.
    """
    manifest = placer.built_in_manifest(domain)
    if manifest is None or not is_runtime(manifest):
        return False
    folder = BUILT_IN_FOLDER / domain
    return (
        placer.find(domain) == folder
        or manifest.get("integration_type") != "system"
        or bool(manifest["dependencies"])
        or (folder / "services.yaml").exists()
        or any(_USES_ITS_NAME.search(e.read_text()) for e in folder.rglob("*.py"))
    )
