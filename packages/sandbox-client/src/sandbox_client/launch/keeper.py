"""The process that main starts. It forks the child, and stays outside its confinement.

The keeper runs no integration's code, so it never hangs. It holds the child to its
limits, leaves none of its processes behind, and ends in the way that the child did.

Run as a module, it only tells whether it would take a policy.
"""

import argparse
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property, partial
import os
from pathlib import Path
import resource
import select
import signal
import socket
import sys
import tempfile
from time import monotonic
from typing import NoReturn

import psutil

from sandbox_protocol.limits import BATCH_BYTES
from sandbox_protocol.messages.keeper_pb2 import Disk, Policy, Report, Started, Verdict
from sandbox_protocol.wire.framing import FrameReader, frame

from ..confinement import (
    Confinement,
    Mechanism,
    choose,
    closes_a_zone,
    linux,
    seccomp,
    users,
)
from ..confinement.broker import Broker
from ..confinement.granted import GrantWatch
from ..confinement.network import Judge
from ..confinement.paths import matches, python
from .disk import Quota
from .priority import Sessions, give_way
from .usage import UsageMeter, cap_tasks, excess

_MEASURE_SECONDS = 1.0
# A keeper that is awake anyway measures this much too early, rather than wake again.
_EARLY_SECONDS = 0.1
# A process that has just forked counts its parent's memory again until it executes.
_CONFIRM_SECONDS = 0.25
# The kernel, when out of memory, adds half of all memory to what a child uses.
_OOM_SCORE = 500
_FORWARDED = (signal.SIGTERM, signal.SIGUSR1)


class Lifeline:
    """A keeper's connection to main."""

    def __init__(self, descriptor: int) -> None:
        """Take ownership of the descriptor."""
        self.socket = socket.socket(fileno=descriptor)
        self._frames = FrameReader()

    @cached_property
    def policy(self) -> Policy:
        """Wait for the policy, and return it."""
        while data := self.socket.recv(BATCH_BYTES):
            for payload in self._frames.feed(data):
                return Policy.FromString(payload)
        sys.exit("Main closed the lifeline")

    def verdicts(self) -> list[Verdict] | None:
        """Return what main has sent, or None if it has closed the lifeline."""
        with suppress(OSError):
            if data := self.socket.recv(BATCH_BYTES):
                return [*map(Verdict.FromString, self._frames.feed(data))]
        return None

    def report(self, report: Report) -> None:
        """Tell main, if it listens and this is the keeper."""
        with suppress(OSError):
            self.socket.sendall(frame(report.SerializeToString()))


def become_child(
    lifeline: Lifeline, private: Collection[int] = ()
) -> Callable[[], None]:
    """Fork, and return only in the child, once it is confined as main asks.

    `private` are the descriptors that only the child keeps. The child must call what
    is returned before it starts a thread or runs others' code.
    """
    policy = lifeline.policy
    mechanism, reason = _choose_or_refuse(policy)
    if sys.platform == "linux":
        linux.prctl(linux.PR_SET_CHILD_SUBREAPER, 1)
    granted = GrantWatch(policy, mechanism)
    confinement = Confinement(mechanism, policy)
    if policy.hides_key:
        _require_hidden_key(policy, confinement, reason)
    meter = UsageMeter()
    quota = Quota(policy, meter.processes, confinement.user)
    ours, theirs = socket.socketpair()

    if not (pid := os.fork()):
        lifeline.socket.close()
        ours.close()
        _settle_in(policy, confinement, quota, theirs)
        quota.enter()
        if confinement.user:
            cap_tasks(policy.limits)
        return partial(_begin, theirs)

    # A child can keep its broker busy too.
    give_way()
    # It may have to keep a copy of each of the child's sockets.
    with suppress(ValueError):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    theirs.close()
    for each in set(private):
        os.close(each)
    started = Started(
        pid=pid,
        mechanism=mechanism,
        reason=reason,
        has_own_user=confinement.user is not None,
    )
    keeper = _Keeper(lifeline, started, meter, quota, granted)
    is_confined, listeners, _, _ = socket.recv_fds(ours, 1, 1)
    started.has_zones = confinement.has_zones(has_broker=bool(listeners))
    if is_confined:
        lifeline.report(Report(started=started))
    broker = confinement.broker(listeners[0], keeper.judge) if listeners else None
    return keeper.run(broker, ours)


def _begin(keeper: socket.socket) -> None:
    """Wait for the keeper to note what the child holds so far, and give way.

    Starting up need not wait for main.
    """
    with keeper:
        os.write(keeper.fileno(), b"1")
        os.read(keeper.fileno(), 1)
    give_way()


def _choose_or_refuse(policy: Policy) -> tuple[Mechanism, str]:
    """Return what `choose` does, or exit if that cannot enforce the policy."""
    mechanism, reason = choose(policy.mechanism)
    if policy.is_mandatory and not mechanism.hides_files:
        sys.exit(f"Confinement is required, but {reason}")
    if not policy.network and mechanism is Mechanism.NONE:
        sys.exit(f"Turning the network off takes confinement, but {reason}")
    if closes_a_zone(policy) and mechanism is Mechanism.NONE:
        sys.exit(f"Closing a part of the network takes confinement, but {reason}")
    return mechanism, reason


def _require_hidden_key(policy: Policy, confinement: Confinement, reason: str) -> None:
    """Exit if the child could read the client's key, or change what the client runs."""
    if not (confinement.mechanism.hides_files or confinement.user):
        sys.exit(
            "An integration could read this machine's key. Run the client on Linux"
            " with Landlock or user namespaces, or else as root with folders that any"
            f" user can reach. Here, {reason}"
        )
    changeable = [*policy.write_paths, *matches([*policy.devices])]
    hidden = Path(policy.hidden)
    code = {Path(each).resolve() for each in python()}
    code -= {each for each in code if each.is_relative_to(hidden)}
    for name in (*policy.read_paths, *changeable):
        if (path := Path(name).resolve()).is_relative_to(hidden):
            sys.exit(f"A sandbox cannot be given {name}, in its client's own folder")
        if name in changeable and any(
            each.is_relative_to(path) or path.is_relative_to(each) for each in code
        ):
            sys.exit(f"A sandbox cannot write to {name}, which has its client's code")


def _settle_in(
    policy: Policy, confinement: Confinement, quota: Quota, keeper: socket.socket
) -> None:
    """Make this process the child."""
    # In a session of its own, it cannot signal the keeper's group.
    os.setsid()
    if confinement.mechanism is Mechanism.SECCOMP:
        linux.prctl(linux.PR_SET_DUMPABLE, 1)
    _set_ceilings(policy)
    listener = confinement.enter(quota.rules())
    if sys.platform == "linux":
        linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)
        linux.name_process(policy.group)
    if listener is None:
        keeper.send(b"1")
    else:
        seccomp.hand_over(listener, keeper)
    # Only now: at its start, Python would have run code from the home folder.
    os.environ.update(HOME=policy.home, TMPDIR=policy.temp, USER=users.NAME)
    tempfile.tempdir = None
    os.chdir(policy.home)


def _set_ceilings(policy: Policy) -> None:
    """Put this process first for the OOM killer, and cap what it may ask for."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text(str(_OOM_SCORE))
    # A leak of files passes the limit, and so is noticed, before opening one fails.
    # Handing the filter's listener over takes one more.
    ceilings = {
        "NOFILE": 2 * policy.limits.files + 1,
        "CORE": 0,
        "NICE": 0,
        "RTPRIO": 0,
    }
    for name, ceiling in ceilings.items():
        if (kind := getattr(resource, f"RLIMIT_{name}", None)) is not None:
            hard = resource.getrlimit(kind)[1]
            value = ceiling if hard == resource.RLIM_INFINITY else min(ceiling, hard)
            with suppress(ValueError):
                resource.setrlimit(kind, (value, value))


def _next_tick() -> float:
    """Return when to measure next. All keepers wake together, so the machine rests."""
    return ((monotonic() + _EARLY_SECONDS) // _MEASURE_SECONDS + 1) * _MEASURE_SECONDS


class _Keeper:
    """Watches one child to its end."""

    def __init__(
        self,
        lifeline: Lifeline,
        started: Started,
        meter: UsageMeter,
        quota: Quota,
        granted: GrantWatch,
    ) -> None:
        self._lifeline = lifeline
        self._policy = lifeline.policy
        self._started = started
        self._child = started.pid
        self._meter = meter
        self._quota = quota
        self._granted = granted
        self.judge = Judge(self._policy, lifeline.report)
        self._was_over = False
        self._status: int | None = None
        self._sessions = Sessions()
        # One that a user has started shares its session with their shell.
        if os.getsid(0) == os.getpid():
            self._sessions.lower(os.getpid())
        self._woken, waker = os.pipe()
        os.set_blocking(waker, False)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, *_FORWARDED):
            signal.signal(number, self._on_signal)

    def run(self, broker: Broker | None, loading: socket.socket) -> NoReturn:
        try:
            self._watch(broker, loading)
        finally:
            self._kill_all()
        self.judge.report_news()
        code = os.waitstatus_to_exitcode(self._status or 0)
        self._lifeline.report(Report(exit_code=code))
        if code < 0:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with suppress(OSError):
                signal.signal(-code, signal.SIG_DFL)
            os.kill(os.getpid(), -code)
        os._exit(code)

    def _watch(self, broker: Broker | None, loading: socket.socket) -> None:
        """Return when the child has ended, or must."""
        poller = select.poll()
        poller.register(self._lifeline.socket, select.POLLIN)
        poller.register(self._woken, select.POLLIN)
        poller.register(loading, select.POLLIN)
        if broker:
            poller.register(broker, select.POLLIN)
        due = _next_tick()
        while self._reap() and self._status is None:
            wake_at = min(due, self._quota.due, broker.tidy_at if broker else due)
            for descriptor, _ in poller.poll(max(0, wake_at - monotonic()) * 1000):
                if descriptor == self._lifeline.socket.fileno():
                    if (verdicts := self._lifeline.verdicts()) is None:
                        return
                    self._go_on_with(broker, verdicts)
                elif descriptor == self._woken:
                    os.read(descriptor, BATCH_BYTES)
                elif descriptor == loading.fileno():
                    poller.unregister(loading)
                    self._note_base(loading)
                elif broker:
                    broker.answer()
            now = monotonic()
            is_tick = now >= due - (0 if self._was_over else _EARLY_SECONDS)
            # Whatever else would be due before the next tick comes along.
            until = now + is_tick * _MEASURE_SECONDS
            if broker and until >= broker.tidy_at:
                broker.tidy()
            if until >= self._quota.due and not self._has_room():
                return
            if is_tick:
                if not self._is_within_limits():
                    return
                self._look_for_paths()
                self._sessions.lower()
                self._go_on_with(broker, [])
                self.judge.report_news()
                due = monotonic() + _CONFIRM_SECONDS if self._was_over else _next_tick()

    def _go_on_with(self, broker: Broker | None, verdicts: list[Verdict]) -> None:
        """Answer the calls that have their verdict, or have waited long enough."""
        if broker:
            with self.judge.hearing(verdicts):
                broker.answer_waiting()

    def _note_base(self, loading: socket.socket) -> None:
        """The child has loaded the runtime, and goes on when this socket closes."""
        with loading, suppress(OSError):
            if loading.recv(1):
                self._sessions.lower(self._child)
                self._meter.note_base(self._child)
                self._started.base_memory = self._meter.base or 0
                self._lifeline.report(Report(started=self._started))

    def _is_within_limits(self) -> bool:
        exceeded = excess(self._meter.measure(), self._policy.limits)
        if exceeded and self._was_over:
            self._lifeline.report(Report(exceeded=exceeded))
            return False
        self._was_over = exceeded is not None
        return True

    def _has_room(self) -> bool:
        if (disk := self._quota.look()) is not None:
            self._lifeline.report(Report(disk=disk))
        return disk is None or disk.state != Disk.STATE_FILLED

    def _look_for_paths(self) -> None:
        for name in self._granted.changes(self._child):
            # A share's name may be in any encoding.
            text = os.fsencode(name).decode(errors="replace")
            self._lifeline.report(Report(new_path=text))

    def _on_signal(self, number: int, _: object) -> None:
        if number in _FORWARDED and self._status is None:
            with suppress(ProcessLookupError):
                os.kill(self._child, number)

    def _reap(self, flags: int = os.WNOHANG) -> bool:
        """Collect the processes that have ended, and return whether any is left."""
        try:
            while (ended := os.waitpid(-1, flags))[0]:
                flags = os.WNOHANG
                if ended[0] == self._child:
                    self._status = ended[1]
        except ChildProcessError:
            return False
        return True

    def _kill_all(self) -> None:
        # Only on Linux do orphans stay below the keeper. Elsewhere this finds most.
        with suppress(OSError):
            os.killpg(self._child, signal.SIGKILL)
        while self._reap():
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            self._reap(0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--lifeline", type=int, required=True)
    _choose_or_refuse(Lifeline(parser.parse_args().lifeline).policy)
