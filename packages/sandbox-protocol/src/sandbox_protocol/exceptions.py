"""Exceptions on the wire.

An exception is rebuilt from those of its classes that the receiver allows. If they
are ancestors, it gets a subclass of them with the original name, so that both
`except` clauses and logs see what they would have seen on the other side.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
import traceback
from typing import Any

import orjson

from .errors import EncodeError, ProtocolError, RemoteError
from .messages.channel_pb2 import Error
from .text import one_line, printable
from .values import ValueCodec, class_name

_BUILT_IN: tuple[type[Exception], ...] = (
    AssertionError,
    AttributeError,
    ConnectionError,
    EncodeError,
    ImportError,
    IndexError,
    KeyError,
    NotImplementedError,
    OSError,
    RuntimeError,
    TimeoutError,
    TypeError,
    ValueError,
)

# Attributes that cross, where the exception has them.
_ATTRIBUTES = (
    "translation_domain",
    "translation_key",
    "translation_placeholders",
    "retry_after",
    "schema_errors",
    "domain",
    "service",
    "user_id",
    "entity_id",
    "config_entry_id",
    "perm_category",
    "permission",
    "requirements",
)

# A validation error keeps these behind properties, so they are passed to the
# constructor of its base class: the first in this order, the others by name.
_INVALID = ("msg", "path", "error_message", "error_type")
_INVALID_BY_NAME = ("code", "context", "placeholders", "translation_key")

_MAX_GATHERED = 100


class ErrorCodec:
    """Encodes and rebuilds exceptions."""

    def __init__(self, values: ValueCodec, classes: Iterable[type[Exception]]) -> None:
        """Allow `classes`, besides Python's common ones."""
        self._values = values
        self._classes = {class_name(cls): cls for cls in (*_BUILT_IN, *classes)}

    def allow(self, *classes: type[Exception]) -> None:
        """Allow more classes."""
        self._classes |= {class_name(cls): cls for cls in classes}

    def encode(self, error: BaseException) -> Error:
        """Describe an exception. This does not fail."""
        try:
            message = str(error)
        except Exception:  # noqa: BLE001
            message = type(error).__name__
        gathers = _ancestor(type(error), "MultipleInvalid")
        gathered = getattr(error, "errors", ()) if gathers else ()
        return Error(
            classes=[class_name(cls) for cls in type(error).__mro__],
            message=printable(message),
            fields=self._encode_fields(error),
            traceback=printable("".join(traceback.format_exception(error))),
            errors=[self.encode(each) for each in gathered[:_MAX_GATHERED]],
        )

    def _encode_fields(self, error: BaseException) -> bytes:
        """Return those attributes that can be read."""
        names: tuple[str, ...] = _ATTRIBUTES
        if _ancestor(type(error), "Invalid"):
            names += (*_INVALID, *_INVALID_BY_NAME, "secret")
        fields = {}
        for name in names:
            with suppress(Exception):
                fields[name] = getattr(error, name)
        return self._values.encode(fields, lenient=True)

    def decode(self, wire: Error) -> Exception:
        """Rebuild an exception."""
        bases: list[Any] = []
        for known in filter(None, map(self._classes.get, wire.classes)):
            if not any(issubclass(each, known) for each in bases):
                bases.append(known)
        base, *others = bases or [RemoteError]
        own_name = wire.classes[0] if wire.classes else class_name(base)
        try:
            gathers = any(_ancestor(each, "MultipleInvalid") for each in bases)
            parts = wire.errors[:_MAX_GATHERED] if gathers else ()
            gathered = [self.decode(each) for each in parts]
            error = self._build(base, wire, gathered)
            if own_name != class_name(base) or str(error) != printable(wire.message):
                name = one_line(own_name.rpartition(":")[2])
                error = self._build(_named(name, base, *others), wire, gathered)
        except (AttributeError, LookupError, TypeError, ValueError) as err:
            raise ProtocolError(f"Garbled error: {err!r:.200}") from err
        if wire.traceback:
            error.add_note(f"In the other process:\n{printable(wire.traceback)}")
        return error

    def _build(
        self, cls: type[Exception], wire: Error, gathered: list[Exception]
    ) -> Exception:
        fields = self._values.decode_dict(wire.fields)
        _tidy_translation(fields)
        # Constructors differ from class to class, so none of them is called.
        error: Any = cls.__new__(cls)
        error.args = (printable(wire.message),)
        error.remote_message = error.args[0]
        invalid = _ancestor(cls, "Invalid")
        if _ancestor(cls, "MultipleInvalid"):
            error.errors = gathered
            if not all(isinstance(each, invalid) for each in error.errors):
                raise TypeError("only validation errors can be gathered")
        elif invalid:
            # Without a message, it would look for one by the peer's translation key.
            fields["msg"] = printable(str(fields.get("msg", wire.message)))
            # Voluptuous, which Home Assistant 2026.8 has, takes none by name.
            by_name = {
                n: fields.get(n) for n in _INVALID_BY_NAME if hasattr(invalid, n)
            }
            invalid.__init__(error, *map(fields.get, _INVALID), **by_name)
            # Without this, the text for the user would quote a secret value.
            error.secret = bool(fields.get("secret"))
        vars(error).update(
            {name: fields[name] for name in _ATTRIBUTES if name in fields}
        )
        return error  # type: ignore[no-any-return]


def _tidy_translation(fields: dict[str, Any]) -> None:
    """Make the translation fit for JSON. An entry's goes into the list of them all."""
    for name in ("translation_domain", "translation_key"):
        if not isinstance(fields.get(name), str | None):
            fields[name] = str(fields[name])
    if (placeholders := fields.get("translation_placeholders")) is not None:
        fields["translation_placeholders"] = {
            str(name): _placeholder(value) for name, value in dict(placeholders).items()
        }


def _placeholder(value: Any) -> Any:
    try:
        orjson.dumps(list(value) if isinstance(value, set) else value)
    except TypeError:
        return str(value)
    return value


def _ancestor(cls: type, name: str) -> Any:
    """Return the validation library's class of that name, if `cls` derives from it."""
    return next(
        (
            base
            for base in reversed(cls.__mro__)
            if base.__name__ == name and hasattr(base, "error_message")
        ),
        None,
    )


@lru_cache(maxsize=256)
def _named(name: str, *bases: Any) -> type[Exception]:
    """Return a subclass of `bases` that shows the peer's class name and message."""
    members = {"__str__": lambda self: self.remote_message, "__module__": "builtins"}
    return type(name, bases, members)
