"""How each side writes down the names that it needs of Home Assistant.

`module:name` and `module:Class.member` are looked up. `module~word` is sought in the
source, for what is no attribute or whose module is too costly to import.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Since:
    """Names that an older release lacks. In a later one, a refactoring took them."""

    release: str
    """The oldest supported release that has them."""
    names: tuple[str, ...]
    before: tuple[str, ...] = ()
    """What is needed in their place."""


type Need = str | Since


def names(prefix: str, words: str) -> tuple[str, ...]:
    """Return each word after the name of a module of Home Assistant's."""
    return tuple(f"homeassistant.{prefix}{word}" for word in words.split())
