"""Confinement by the kernel, with whichever mechanism the machine offers.

The keeper makes a `Confinement` and forks. Its child then enters it, before it has a
thread and before any integration's code runs.
"""

from contextlib import suppress
from enum import StrEnum
import os
import sys
from typing import NoReturn

from sandbox_protocol.messages.keeper_pb2 import Policy

from . import landlock, namespaces, seccomp, users
from .paths import view_of


class Mechanism(StrEnum):
    """The ways to confine, in the order that they are tried."""

    LANDLOCK = "landlock"
    NAMESPACES = "namespaces"
    NONE = "none"


# A template tries once for all its children. A failure may pass, so it is not kept.
_working: set[Mechanism] = set()


def choose(wanted: str) -> tuple[Mechanism, str]:
    """Return the mechanism to use, and if it is none, why."""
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
    return Mechanism.NONE, ", and ".join(reasons) or f"{wanted!r} is no mechanism"


class Confinement:
    """One mechanism, made ready for this process's next child."""

    def __init__(self, mechanism: Mechanism, policy: Policy) -> None:
        """Do what must happen before the fork."""
        self.mechanism = mechanism
        self.view = view_of(policy)
        self.user = None
        self._policy = policy
        if mechanism is Mechanism.NAMESPACES and namespaces.prepare():
            self.user = users.own_user(policy)
        users.hand_over(policy, self.user)

    def enter(self) -> int | None:
        """Confine this process. Return the descriptor that a broker must serve."""
        if self.mechanism is Mechanism.NONE:
            return None
        is_landlock = self.mechanism is Mechanism.LANDLOCK
        if not is_landlock:
            namespaces.enter(self.view, users.accounts(self.user, self._policy))
        users.drop_privileges(self.user)
        rules = [*seccomp.for_any_mechanism(self._policy)]
        if is_landlock:
            landlock.enter(self.view)
            rules += (*seccomp.for_files(), *seccomp.for_processes())
            if landlock.version() == 1:
                rules += seccomp.for_moves()
        return seccomp.install(rules, needs_broker=is_landlock)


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
        with suppress(OSError):
            os.write(answer, (err.strerror or str(err)).encode())
    finally:
        os._exit(0)
