"""Confinement by the kernel, with whichever mechanism the machine offers.

The keeper makes a `Confinement` and forks. Its child then enters it, before it has a
thread and before any integration's code runs.
"""

from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
import errno
import os
import sys
from typing import NoReturn

from sandbox_protocol.messages.keeper_pb2 import Policy

from . import landlock, linux, namespaces, network, seccomp, users
from .bpf import Rule
from .broker import Broker
from .paths import view_of
from .seccomp import Sockets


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
        self._sockets = Sockets.UNWATCHED
        is_filtered = mechanism is not Mechanism.NONE
        if policy.network and is_filtered and network.can_read_memory():
            can_borrow = network.can_borrow(self.user)
            self._sockets = Sockets.BORROWED if can_borrow else Sockets.KEPT

    def broker(self, listener: int, judge: network.Judge) -> Broker:
        """Return what serves the descriptor that `enter` has given."""
        borrows = self._sockets is not Sockets.KEPT
        calls = network.SocketCalls(self._policy, judge, self.user, borrows=borrows)
        return Broker(listener, self.view, calls)

    def has_zones(self, *, has_broker: bool) -> bool:
        """Return whether a child reaches no more of the network than it is given."""
        if not self._policy.network:
            return self.mechanism is not Mechanism.NONE
        return has_broker and self._sockets is not Sockets.UNWATCHED

    def enter(self, first: Iterable[Rule] = ()) -> int | None:
        """Confine this process. Return the descriptor that a broker must serve.

        `first` are more rules for the filter. A second filter would slow every `send`.
        """
        if self.mechanism is Mechanism.NONE:
            return None
        rules = [*first, *seccomp.for_any_mechanism(self._policy)]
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
        if self._sockets is Sockets.UNWATCHED:
            self._require_no_closed_zone("the keeper may not look into its child")
        else:
            network.spare_the_keeper()
        try:
            return seccomp.install(
                [*seccomp.for_sockets(self._policy, self._sockets), *rules]
            )
        except OSError as err:
            if not is_apart or err.errno != errno.EBUSY:
                raise
        # Namespaces can do without a broker. Calls for it then fail.
        self._require_no_closed_zone("a container's manager has the one listener")
        seccomp.load([*seccomp.for_sockets(self._policy, Sockets.UNWATCHED), *rules])
        return None

    def _require_no_closed_zone(self, reason: str) -> None:
        if closes_a_zone(self._policy):
            sys.exit(f"Closing a part of the network takes seccomp, but {reason}")


def closes_a_zone(policy: Policy) -> bool:
    """Return whether the user has closed a part of the network, and not all of it."""
    return policy.network and (policy.closes_internet or policy.closes_home_network)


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
