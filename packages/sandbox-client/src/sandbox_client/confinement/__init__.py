"""Confinement by the kernel, with whichever mechanism the machine offers.

The keeper makes a `Confinement` and forks. Its child then enters it, before it has a
thread and before any integration's code runs.
"""

from contextlib import suppress
from enum import StrEnum
import errno
import os
import sys
from typing import NoReturn

from sandbox_protocol.messages.keeper_pb2 import Policy

from . import landlock, linux, namespaces, seccomp, users
from .paths import view_of


class Mechanism(StrEnum):
    """The ways to confine, in the order that they are tried."""

    LANDLOCK = "landlock"
    NAMESPACES = "namespaces"
    SECCOMP = "seccomp"
    """The filter alone. It hides no file."""
    NONE = "none"

    @property
    def hides_files(self) -> bool:
        """Return whether a child gets only its view of the file system."""
        return self in (Mechanism.LANDLOCK, Mechanism.NAMESPACES)


# A template tries once for all its children. A failure may pass, so it is not kept.
_working: set[Mechanism] = set()

# These say nothing of what the kernel offers, so they never weaken confinement.
_SHORTAGES = (errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM)


def choose(wanted: str) -> tuple[Mechanism, str]:
    """Return the mechanism to use, and if it hides no files, why.

    Raise OSError if the machine is too short of something to find out.
    """
    if wanted == Mechanism.NONE:
        return Mechanism.NONE, "it is turned off"
    if sys.platform != "linux":
        return Mechanism.NONE, "only Linux offers it"
    reasons = []
    for mechanism in (Mechanism.LANDLOCK, Mechanism.NAMESPACES):
        if wanted in ("", mechanism):
            if not (reason := _rehearse(mechanism)):
                return mechanism, ""
            reasons.append(f"{mechanism} failed ({reason})")
    reasons = reasons or [f"{wanted!r} was asked for"]
    if reason := _rehearse(Mechanism.SECCOMP):
        return Mechanism.NONE, ", and ".join([*reasons, f"seccomp failed ({reason})"])
    # Nothing else keeps a child of the same user out of this process's memory.
    linux.prctl(linux.PR_SET_DUMPABLE, 0)
    return Mechanism.SECCOMP, ", and ".join(reasons)


class Confinement:
    """One mechanism, made ready for this process's next child."""

    def __init__(self, mechanism: Mechanism, policy: Policy) -> None:
        """Do what must happen before the fork."""
        self.mechanism = mechanism
        self.view = view_of(policy)
        self.user = None
        self._policy = policy
        is_in_the_open = mechanism is Mechanism.SECCOMP
        if is_in_the_open or (
            mechanism is Mechanism.NAMESPACES and namespaces.prepare()
        ):
            self.user = users.own_user(policy, is_in_the_open=is_in_the_open)
        users.hand_over(policy, self.user, is_in_the_open=is_in_the_open)

    def enter(self) -> int | None:
        """Confine this process. Return the descriptor that a broker must serve."""
        if self.mechanism is Mechanism.NONE:
            return None
        rules = [*seccomp.for_any_mechanism(self._policy)]
        if is_apart := self.mechanism is Mechanism.NAMESPACES:
            namespaces.enter(self.view, users.accounts(self.user, self._policy))
        else:
            rules += seccomp.for_processes()
        users.drop_privileges(self.user)
        if self.mechanism is Mechanism.LANDLOCK:
            landlock.enter(self.view)
            rules += seccomp.for_files()
            if landlock.version() == 1:
                rules += seccomp.for_moves()
        return seccomp.install(rules, needs_broker=not is_apart)


def _rehearse(mechanism: Mechanism) -> str:
    """Try a mechanism in processes that are thrown away, and return what failed.

    None of a child's own paths take part, so it cannot spoil this for its successor.
    """
    if mechanism in _working:
        return ""
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        _try(mechanism, writer)
    os.close(writer)
    with os.fdopen(reader) as answer:
        outcome = answer.read()
    os.waitpid(pid, 0)
    if outcome == "ok":
        _working.add(mechanism)
        return ""
    if outcome.isdecimal():
        raise OSError(int(outcome), os.strerror(int(outcome)))
    return outcome or "the kernel ended the attempt"


def _try(mechanism: Mechanism, answer: int) -> NoReturn:
    try:
        confinement = Confinement(mechanism, Policy())
        if pid := os.fork():
            os.waitpid(pid, 0)
        else:
            confinement.enter()
            os.write(answer, b"ok")
    except OSError as err:
        words = err.errno if err.errno in _SHORTAGES else err.strerror or err
        with suppress(OSError):
            os.write(answer, str(words).encode())
    finally:
        os._exit(0)
