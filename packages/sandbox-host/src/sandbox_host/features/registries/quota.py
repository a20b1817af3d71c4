"""How much of one kind of record a child may have main keep."""

from collections import OrderedDict
from collections.abc import Callable, Hashable

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import MAX_RECORD_BYTES

from ...model import limits


class Quota[K: Hashable]:
    """Counts records and their bytes.

    Home Assistant remembers some that are removed, in case they return. Those count
    too, and the oldest are forgotten when room is needed.
    """

    def __init__(
        self, kind: str, most: int, forget: Callable[[K], object] = lambda _: None
    ) -> None:
        """Allow `most` records. `forget` drops what is left of a removed one."""
        self._kind = kind
        self._most = most
        self._forget = forget
        self._sizes: dict[K, int] = {}
        self._removed: OrderedDict[K, None] = OrderedDict()
        self._bytes = 0

    def size_of(self, key: K) -> int:
        """Return the size that was last noted for a record."""
        return self._sizes.get(key, 0)

    def require_room(self, key: K, size: int) -> None:
        """Raise unless a record may come to have this size."""
        if size > MAX_RECORD_BYTES:
            raise ProtocolError(
                f"Each of a sandbox's {self._kind} may have {MAX_RECORD_BYTES} bytes"
            )
        sizes = self._sizes
        while (
            key not in sizes and len(sizes) >= self._most
        ) or self._bytes - sizes.get(key, 0) + size > limits.MAX_RECORDS_BYTES:
            if not self._removed:
                raise ProtocolError(
                    f"A sandbox may have {self._most} {self._kind}, of"
                    f" {limits.MAX_RECORDS_BYTES} bytes in all"
                )
            oldest = next(iter(self._removed))
            self.release(oldest)
            self._forget(oldest)

    def note(self, key: K, size: int) -> None:
        """Count a record that exists."""
        self._bytes += size - self._sizes.get(key, 0)
        self._sizes[key] = size
        self._removed.pop(key, None)

    def take(self, key: K, size: int) -> None:
        """Count a record, or raise if there is no room for it."""
        self.require_room(key, size)
        self.note(key, size)

    def retire(self, key: K) -> None:
        """Go on counting a record that is removed, until its room is needed."""
        if key in self._sizes:
            self._removed[key] = None

    def release(self, key: K) -> None:
        """Stop counting a record."""
        self._bytes -= self._sizes.pop(key, 0)
        self._removed.pop(key, None)
