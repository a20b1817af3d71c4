"""What a machine can lack when a process is to start, and the signs of it."""

from dataclasses import dataclass
import errno
import re


@dataclass(frozen=True, slots=True)
class Shortage:
    """One thing that a machine can lack, and the signs of it."""

    key: str
    """That of its repair issue's text."""
    cause: str
    numbers: tuple[int, ...]
    phrases: tuple[str, ...] = ()


MEMORY = Shortage(
    "no_memory",
    "the machine is out of memory",
    (errno.ENOMEM,),
    ("MemoryError", "Cannot allocate memory", "Out of memory"),
)
_SHORTAGES = (
    Shortage(
        "no_space",
        "the disk is full",
        (errno.ENOSPC, errno.EDQUOT),
        ("No usable temporary directory",),
    ),
    Shortage("no_disk", "the disk cannot be written to", (errno.EROFS, errno.EIO)),
    MEMORY,
    Shortage(
        "no_processes",
        "the machine has too many processes or open files",
        (errno.EAGAIN, errno.EMFILE, errno.ENFILE),
        ("can't start new thread",),
    ),
)


def shortage_in(failure: str) -> Shortage | None:
    """Return what the machine lacks, by the text of an error of main's or a child's."""
    numbers = {int(each) for each in re.findall(r"\[Errno (\d{1,3})\]", failure)}
    for each in _SHORTAGES:
        if numbers.intersection(each.numbers) or any(
            phrase in failure for phrase in each.phrases
        ):
            return each
    return None
