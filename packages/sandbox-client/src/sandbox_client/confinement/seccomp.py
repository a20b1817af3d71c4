"""The system calls that a confined process may not make, as a table of rules."""

from collections.abc import Collection, Iterator
import ctypes
from enum import Enum, auto
import errno
import os
import resource
import socket
import struct

from sandbox_protocol.messages.keeper_pb2 import Policy

from . import bpf, broker, files, linux
from .bpf import ALLOW, ASK_BROKER, Argument, Rule
from .network import options

_REFUSE = bpf.fail(errno.EPERM)
# Libraries take this for an older kernel, and fall back to a call that can be judged.
_ABSENT = bpf.fail(errno.ENOSYS)

# What came after this call may do anything, so it is absent. That covers x32 too.
_NEWEST = 449

_SET_FILTER, _NEW_LISTENER = 1, 8
_SOCKET_TYPE = 0xF
_FIOSETOWN, _SIOCSPGRP, _TIOCSTI = 0x8901, 0x8902, 0x5412
_FS_IOC_SETFLAGS, _FS_IOC_FSSETXATTR = 0x40086602, 0x401C5820
_F_SETOWN, _F_SETOWN_EX = 8, 15

_PING = {socket.AF_INET: socket.IPPROTO_ICMP, socket.AF_INET6: socket.IPPROTO_ICMPV6}


class Sockets(Enum):
    """How the keeper gets at a child's sockets, to hold it to its zones."""

    BORROWED = auto()
    KEPT = auto()
    UNWATCHED = auto()


def _rules(names: str, action: int, *tests: Argument) -> Iterator[Rule]:
    for number in map(linux.number, names.split()):
        if number is not None:
            yield Rule(number, action, tests)


def for_any_mechanism(policy: Policy) -> Iterator[Rule]:
    """Close the parts of the kernel that no child needs."""
    yield from _rules(
        # Other processes' memory and descriptors.
        "ptrace process_vm_readv process_vm_writev process_madvise kcmp pidfd_getfd"
        " migrate_pages move_pages"
        # What the kernel shares between all of a user's processes.
        " add_key keyctl request_key mq_open mq_unlink msgctl msgget msgrcv msgsnd"
        " semctl semget semop semtimedop shmat shmctl shmget"
        # Ways to new capabilities, and parts of the kernel that no integration needs.
        " unshare setns bpf perf_event_open userfaultfd fanotify_init syslog"
        " open_by_handle_at"
        # A pipe in its folder would hang whatever copies it.
        " mknod mknodat",
        _REFUSE,
    )
    yield from _rules("clone", _REFUSE, Argument(0, os.CLONE_NEWUSER, os.CLONE_NEWUSER))
    # These keep their arguments in memory, where a filter cannot look.
    yield from _rules("clone3 io_uring_setup openat2", _ABSENT)
    yield from _rules("ioctl", _REFUSE, Argument(1, _TIOCSTI))
    if not policy.links:
        # Restoring a backup replaces a link with a copy of whatever it points to.
        yield from _rules("symlink symlinkat", _REFUSE)


def for_sockets(policy: Policy, sockets: Sockets) -> Iterator[Rule]:
    """Close all sockets but TCP, UDP and ICMP, and show the keeper where those go."""
    if sockets is not Sockets.UNWATCHED:
        yield from _for_zones(policy)
    opening = ASK_BROKER if sockets is Sockets.KEPT else ALLOW
    # A unix socket, even one of a datagram pair, could reach any other by its name.
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
        pair = Argument(0, socket.AF_UNIX), Argument(1, kind, _SOCKET_TYPE)
        yield from _rules("socketpair", ALLOW, *pair)
    datagrams = (
        Argument(0, socket.AF_UNIX),
        Argument(1, socket.SOCK_DGRAM, _SOCKET_TYPE),
    )
    yield from _rules("socket", ASK_BROKER, *datagrams)
    # Only after this error does musl look up a user or a group without nscd.
    no_such_family = bpf.fail(errno.EAFNOSUPPORT)
    yield from _rules("socket", no_such_family, Argument(0, socket.AF_UNIX))
    # This lists the machine's addresses.
    route = Argument(0, socket.AF_NETLINK), Argument(2, socket.NETLINK_ROUTE)
    yield from _rules("socket", opening, *route)
    for family, ping in _PING.items() if policy.network else ():
        # Another protocol, such as SCTP, has ways of its own to name an address.
        for kind, protocols, action in (
            (socket.SOCK_STREAM, (0, socket.IPPROTO_TCP), opening),
            (socket.SOCK_DGRAM, (0, socket.IPPROTO_UDP), opening),
            (
                socket.SOCK_DGRAM,
                (ping,),
                ALLOW if sockets is Sockets.UNWATCHED else ASK_BROKER,
            ),
            (
                socket.SOCK_RAW,
                () if sockets is Sockets.UNWATCHED else (ping,),
                ASK_BROKER,
            ),
        ):
            tests = Argument(0, family), Argument(1, kind, _SOCKET_TYPE)
            for each in protocols:
                yield from _rules("socket", action, *tests, Argument(2, each))
        refusal = bpf.fail(errno.EPROTONOSUPPORT)
        stream = Argument(1, socket.SOCK_STREAM, _SOCKET_TYPE)
        # After this error, programs that try Multipath TCP go on without.
        yield from _rules("socket", refusal, Argument(0, family), stream)
    yield from _rules("socket socketpair", bpf.fail(errno.EACCES))


def _for_zones(policy: Policy) -> Iterator[Rule]:
    # This is `send`: its address has no length.
    yield from _rules("sendto", ALLOW, Argument(5, 0))
    yield from _rules("sendmsg", ALLOW, Argument(0, _last_descriptor()))
    yield from _rules("bind listen connect sendto sendmsg sendmmsg", ASK_BROKER)
    if policy.closes_internet or policy.closes_home_network:
        yield from _rules("accept accept4", ASK_BROKER)
    for action, chosen in (
        (_REFUSE, options.REFUSED.values()),
        (ASK_BROKER, options.CHOOSING_AN_INTERFACE),
    ):
        for level, name in chosen:
            yield from _rules(
                "setsockopt", action, Argument(1, level), Argument(2, name)
            )


def for_files() -> Iterator[Rule]:
    """Close the ways to change a file that Landlock leaves open."""
    yield from _rules(" ".join(files.CHANGES), ASK_BROKER)
    yield from _rules("utime utimes futimesat", _REFUSE)
    # An access control list is such an attribute, and sets the mode.
    yield from _rules(
        "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr",
        bpf.fail(errno.ENOTSUP),
    )
    # Before its third version, Landlock lets a reader truncate.
    for name, index in (("open", 1), ("openat", 2)):
        flags = Argument(index, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE)
        yield from _rules(name, _REFUSE, flags)
    for request in (_FS_IOC_SETFLAGS, _FS_IOC_FSSETXATTR):
        yield from _rules("ioctl", _REFUSE, Argument(1, request))


def for_moves() -> Iterator[Rule]:
    """Let a file change its folder, which Landlock's first version never does."""
    yield from _rules(" ".join(files.MOVES), ASK_BROKER)


def for_processes() -> Iterator[Rule]:
    """Keep a child from other processes, where no namespace hides them."""
    # A descriptor's owner is sent signals.
    for request in (_FIOSETOWN, _SIOCSPGRP):
        yield from _rules("ioctl", _REFUSE, Argument(1, request))
    for command in (_F_SETOWN, _F_SETOWN_EX):
        yield from _rules("fcntl", _REFUSE, Argument(1, command))
    yield from _rules("pidfd_send_signal", _ABSENT)
    one_process = Argument(0, os.PRIO_PROCESS)
    yield from _rules("setpriority", ALLOW, one_process, Argument(1, 0))
    yield from _rules("setpriority", ASK_BROKER, one_process)
    yield from _rules("setpriority ioprio_set", _REFUSE)
    yield from _rules(" ".join(broker.PROCESS_CALLS), ALLOW, Argument(0, 0))
    yield from _rules(" ".join(broker.PROCESS_CALLS), ASK_BROKER)


def install(rules: Collection[Rule]) -> int:
    """Filter this process's calls. Return the descriptor that a broker must serve."""
    return load(rules, _NEW_LISTENER)


def hand_over(listener: int, keeper: socket.socket) -> None:
    """Send the keeper the listener, which this process must not keep.

    That message cannot itself wait for the keeper. So the filter lets it through on
    the last descriptor, which a lower limit then puts out of reach for good.
    """
    last = _last_descriptor()
    with socket.socket(fileno=os.dup2(keeper.fileno(), last)) as way:
        socket.send_fds(way, [b"1"], [listener])
    os.close(listener)
    resource.setrlimit(resource.RLIMIT_NOFILE, (last, last))


def _last_descriptor() -> int:
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0] - 1


def load(rules: Collection[Rule], flags: int = 0) -> int:
    """Give the kernel one more filter for this process, and return its answer."""
    code = bpf.assemble(linux.architecture(), rules, _NEWEST, _ABSENT)
    buffer = ctypes.create_string_buffer(code)
    program = struct.pack(
        "HP", len(code) // bpf.INSTRUCTION.size, ctypes.addressof(buffer)
    )
    return linux.syscall("seccomp", _SET_FILTER, flags, program)
