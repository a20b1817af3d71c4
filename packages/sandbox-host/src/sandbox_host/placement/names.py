"""The integrations and groups that a user's words stand for."""

from collections.abc import Collection

from ..model.const import BUILT_IN, CUSTOM, MAIN, MOVES_FILE, OWN_PREFIX, STORES_FOLDER
from ..model.file_names import installed_custom
from ..util.disk import listing, read_data
from ..util.spelling import nearest, spelled, spelled_domain
from .placer import Placer


def known_domains(placer: Placer) -> set[str]:
    """Return what is installed, or has been placed. This blocks."""
    return installed_custom(placer.config_dir).union(placer.domains, placer.placed)


def domain_named(placer: Placer, text: str) -> str:
    """Return the domain that a text spells, or else the text. This blocks."""
    return spelled_domain(text, known_domains(placer))


def group_named(placer: Placer, text: str) -> str:
    """Return the group that a text spells, or else a new one's name. This blocks."""
    settings = placer.settings
    waiting = read_data(placer.config_dir / MOVES_FILE).get("requests", {})
    # Those that hold something come first, as an earlier release let case matter.
    for known in (
        {MAIN, *placer.stored_groups().values(), *settings.remote},
        {each["group"] for each in waiting.values()},
        {*settings.yaml.get("groups", ()), *settings.configured},
        listing(placer.config_dir / STORES_FOLDER),
        {BUILT_IN, CUSTOM, *(OWN_PREFIX + each for each in placer.custom)},
    ):
        if (group := spelled(text, known)) in known:
            break
    return group


def did_you_mean(text: str, known: Collection[str]) -> str:
    """Return what to add to a sentence that says that a name is unknown."""
    return f". Did you mean {similar}?" if (similar := nearest(text, known)) else ""
