"""Tools for each side's `_seams` package, which reaches into Home Assistant."""

from annotationlib import Format, get_annotations
from collections.abc import Callable, Iterable
from functools import wraps
from pkgutil import resolve_name
from typing import Any

_intercepted: set[tuple[object, str, object]] = set()


def intercept(owner: object, name: str, interceptor: Callable[..., Any]) -> None:
    """Send calls of `owner.name` to `interceptor`, with the original first.

    This holds for the whole process and happens once. So an interceptor looks at
    the `hass` that it is called for, and leaves other instances alone.
    """
    if (key := (owner, name, interceptor)) in _intercepted:
        return
    original = getattr(owner, name)
    _intercepted.add(key)

    @wraps(original, updated=())
    def intercepted(*args: Any, **kwargs: Any) -> Any:
        return interceptor(original, *args, **kwargs)

    vars(intercepted)["_intercepts"] = original
    setattr(owner, name, intercepted)


def rebind(modules: Iterable[object]) -> None:
    """Give the intercepted functions to modules that have imported the originals."""
    present: dict[int, object] = {}
    for owner, name, _ in _intercepted:
        current = inner = getattr(owner, name)
        while inner := getattr(inner, "_intercepts", None):
            present[id(inner)] = current
    for module in modules:
        for name, value in list(vars(module).items()):
            if id(value) in present:
                setattr(module, name, present[id(value)])


def missing(names: Iterable[str]) -> list[str]:
    """Return those of `module:name` and `module:Class.member` that do not exist."""
    return [name for name in names if not _exists(name)]


def _exists(name: str) -> bool:
    module, _, path = name.partition(":")
    owner_name, _, member = path.rpartition(".")
    try:
        owner = resolve_name(f"{module}:{owner_name}")
    except AttributeError, ImportError:
        return False
    return hasattr(owner, member) or any(
        member in getattr(cls, "__static_attributes__", ())
        or member in get_annotations(cls, format=Format.STRING)
        for cls in getattr(owner, "__mro__", ())
    )
