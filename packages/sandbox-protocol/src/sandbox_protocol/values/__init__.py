"""Dynamic values as JSON that keeps their types.

What JSON lacks is written as `{"$": [tag, payload]}`, with a tag from a closed
set. A name from the peer is only ever a key into the classes that the receiver has
allowed.
"""

from typing import Any

from ..errors import EncodeError
from .reading import ValueReader
from .shown import ResponseReader, ShownReader
from .tags import TAG, Vocabulary, class_name
from .writing import LenientWriter, ValueWriter

__all__ = ["TAG", "ValueCodec", "ValueReader", "class_name"]


class ValueCodec(Vocabulary):
    """Encodes and decodes dynamic values."""

    def __init__(self) -> None:
        """Start with no enum or record allowed."""
        super().__init__()
        self.exact = ValueReader(self)
        """Reads what code will work with."""
        self.shown = ShownReader(self)
        """Reads attributes and the data of events."""
        self.responses = ResponseReader(self)
        self.decode = self.exact.decode
        self.decode_dict = self.exact.decode_dict
        self.decode_any_size = self.exact.decode_any_size
        self._strict = ValueWriter(self)
        self._lenient = LenientWriter(self)

    def encode(self, value: Any, *, lenient: bool = False) -> bytes:
        """Return `value` as bytes. With `lenient`, what would fail becomes text."""
        try:
            return (self._lenient if lenient else self._strict).encode(value)
        except EncodeError:
            raise
        except Exception as err:
            raise _unencodable(err) from err

    def encode_after(self, plain: tuple[Any, ...], value: Any) -> bytes:
        """Return the list of the `plain` items and `value`, as `encode` would.

        Those items are not looked into, so they must need no tag.
        """
        try:
            return self._strict.encode_after(plain, value)
        except EncodeError:
            raise
        except Exception as err:
            raise _unencodable(err) from err


def _unencodable(err: Exception) -> EncodeError:
    # Besides orjson, writing runs the value's own code, such as its `as_dict`.
    return EncodeError(f"A value cannot be encoded: {err}")
