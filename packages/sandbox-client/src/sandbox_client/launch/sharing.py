"""Keeps the template's pages shared with the processes that are forked from it.

A process gets its own copy of each page that it writes to, however little it writes.
"""

from collections import deque
import ctypes
import gc
from itertools import filterfalse, repeat
import sys

from sandbox_protocol.limits import KIB

# Each allocator with the sizes that it keeps apart, and about how much of each is free.
_GAPS = (
    ("PyMem_RawMalloc", (4096, 1024, 512, 256, 128, 64, 24), 96 * KIB),
    ("PyObject_Malloc", range(16, 513, 16), 24 * KIB),
)


def prepare_to_fork() -> None:
    """Keep all that there is now for good, where later work will not write."""
    _make_immortal()
    # This finds no garbage now, but it empties Python's lists of spare objects.
    gc.collect()
    _fill_gaps()
    gc.freeze()


def _make_immortal() -> None:
    """Stop Python from counting references, which it does even to read an object.

    That halves what a child holds of its own. The collector skips such objects too.
    """
    # Python 3.15 has this as `PyUnstable_SetImmortal`.
    set_immortal = ctypes.PYFUNCTYPE(None, ctypes.py_object)(
        ("_Py_SetImmortal", ctypes.pythonapi)
    )
    containers = gc.get_objects()
    deque(map(set_immortal, containers), 0)
    # Going deeper, into the constants of code, takes twice as long and gains little.
    members = gc.get_referents(*containers)
    deque(map(set_immortal, filterfalse(vars(sys)["_is_immortal"], members)), 0)


def _fill_gaps() -> None:
    """Use up the room between old objects, so that new ones lie together."""
    for name, sizes, amount in _GAPS:
        allocate = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(
            (name, ctypes.pythonapi)
        )
        for size in sizes:
            deque(map(allocate, repeat(size, amount // size)), 0)
