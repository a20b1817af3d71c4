"""The TLS contexts that Home Assistant makes ahead of time.

`util.ssl` makes 24 as it is imported, and each reads all the trusted certificates into
most of a megabyte. Nearly all integrations use one of three. Here each of the others
reads its certificates when it is first used. Until then it trusts nobody.
"""

from collections.abc import Callable
from functools import partial, partialmethod
from importlib import import_module
from ssl import SSLContext
from threading import Lock
from typing import Any

_LOADS = ("load_verify_locations", "set_default_verify_paths")
_USES = ("cert_store_stats", "get_ca_certs", "wrap_bio", "wrap_socket")
_PENDING = "sandbox_pending_loads"

_lock = Lock()


def import_contexts() -> None:
    """Import `util.ssl`. No other thread may be running."""
    own = dict(vars(SSLContext))
    for name in _LOADS:
        setattr(SSLContext, name, partialmethod(_put_off, getattr(SSLContext, name)))
    try:
        contexts = import_module("homeassistant.util.ssl")
    finally:
        for name in _LOADS:
            delattr(SSLContext, name)
            if name in own:
                setattr(SSLContext, name, own[name])
    _catch_up(contexts.get_default_context())
    _catch_up(contexts.get_default_no_verify_context())
    _catch_up(contexts.client_context())


def _put_off(
    context: SSLContext, load: Callable[..., None], /, *args: Any, **kwargs: Any
) -> None:
    members = vars(context)
    members.setdefault(_PENDING, []).append(partial(load, context, *args, **kwargs))
    members.update({name: partial(_use, context, name) for name in _USES})


def _use(context: SSLContext, name: str, /, *args: Any, **kwargs: Any) -> Any:
    _catch_up(context)
    return getattr(type(context), name)(context, *args, **kwargs)


def _catch_up(context: SSLContext) -> None:
    members = vars(context)
    with _lock:
        if _PENDING in members:
            for load in members[_PENDING]:
                load()
            for name in (_PENDING, *_USES):
                del members[name]
