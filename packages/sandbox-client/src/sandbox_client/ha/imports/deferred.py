"""Imports that Home Assistant makes ahead of time, and a child only on first use.

Main needs all of these sooner or later. Most children need none, and together they
are a third of what a child would hold. A release in which a row no longer matches
only costs that memory again.
"""

import builtins
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import resolve_name
from types import SimpleNamespace
from typing import Any, Final

# Each module, with the package whose names it only annotates with, calls or looks into.
DEFERRED: Final = {
    # The recorder with SQLAlchemy, and all that the frontend needs.
    "homeassistant.bootstrap": "homeassistant.components",
    # The cloud's library brings boto3.
    "homeassistant.components.http.forwarded": "hass_nabucasa",
    "homeassistant.helpers.network": "hass_nabucasa",
    "homeassistant.components.labs.websocket_api": "homeassistant.components.backup",
    "homeassistant.helpers.config_entry_oauth2_flow": "habluetooth",
}


class _Deferred:
    """Stands for one name of a `from` import."""

    def __init__(self, package: str, name: str) -> None:
        self.__package = package
        self.__name = name

    def __load(self) -> Any:
        return getattr(__import__(self.__package, fromlist=[self.__name]), self.__name)

    def __getattr__(self, name: str) -> Any:
        # Whatever looks through a module's members asks for such names.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.__load(), name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__load()(*args, **kwargs)


@contextmanager
def deferring() -> Iterator[None]:
    """Defer those imports in each module that is first imported within."""
    original = builtins.__import__
    vars(builtins)["__import__"] = partial(_import, original)
    try:
        yield
    finally:
        builtins.__import__ = original


def _import(
    original: Callable[..., Any],
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> Any:
    if globals and fromlist and (heavy := DEFERRED.get(globals.get("__name__", ""))):
        package = resolve_name("." * level + name, globals["__package__"])
        if f"{package}.".startswith(f"{heavy}."):
            return SimpleNamespace(
                {each: _Deferred(package, each) for each in fromlist}
            )
    return original(name, globals, locals, fromlist, level)
