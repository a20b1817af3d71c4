"""Namespaces: the process gets a file system and a list of processes of its own."""

from collections.abc import Mapping
from contextlib import suppress
import os
from pathlib import Path
import signal
import struct
from typing import NoReturn

from . import linux
from .paths import Access, View

_MS_RDONLY, _MS_NOSUID, _MS_NODEV, _MS_NOEXEC = 1, 2, 4, 8
_MS_BIND, _MS_REC, _MS_PRIVATE, _MS_SLAVE = 1 << 12, 1 << 14, 1 << 18, 1 << 19
_MNT_DETACH = 2
_AT_RECURSIVE = 0x8000

# A device on a read-only mount can be written to, but its mode cannot be changed.
_FLAGS = {
    Access.READ: _MS_RDONLY | _MS_NOSUID | _MS_NODEV,
    Access.DEVICE: _MS_RDONLY | _MS_NOSUID,
    Access.WRITE: _MS_NOSUID | _MS_NODEV,
}
_STREAMS = {"fd": "", "stdin": "0", "stdout": "1", "stderr": "2"}
_OLD_ROOT = Path("/.old")
# C libraries put `tmpfile` and semaphores here, whatever TMPDIR says. No limit counts
# this memory, so each gets what Docker gives a container's /dev/shm.
_SCRATCH = (Path("/tmp"), Path("/dev/shm"))
_SCRATCH_OPTIONS = "mode=1777,size=64m,nr_inodes=4096"


def prepare() -> bool:
    """Put this process's next children in a PID namespace, and start its init.

    Return whether they can take a user id other than this one.
    """
    user, group = os.geteuid(), os.getegid()
    try:
        os.unshare(os.CLONE_NEWPID)
        is_privileged = True
    except PermissionError:
        os.unshare(os.CLONE_NEWUSER | os.CLONE_NEWPID)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        is_privileged = False
    if not os.fork():
        _be_init()
    return is_privileged


def _be_init() -> NoReturn:
    """Reap orphans. Its capabilities keep the others from looking into it."""
    try:
        linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)
        linux.prctl(linux.PR_SET_DUMPABLE, 0)
        os.closerange(0, os.sysconf("SC_OPEN_MAX"))
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while True:
            signal.pause()
    finally:
        os._exit(1)


def enter(view: View, files: Mapping[Path, bytes]) -> None:
    """Replace this process's file system with the view, and these files."""
    os.unshare(os.CLONE_NEWNS | os.CLONE_NEWIPC)
    # The machine's later mounts come in, and none goes out.
    _mount("none", "/", flags=_MS_REC | _MS_SLAVE)
    mask = os.umask(0o022)
    # Any folder will do to build on, since what it holds is back after the pivot.
    _mount("tmpfs", "/dev", "tmpfs", _MS_NOSUID | _MS_NODEV, "mode=755")
    os.chdir("/dev")
    Path(_OLD_ROOT.name).mkdir()
    linux.syscall("pivot_root", b".", os.fsencode(_OLD_ROOT.name))
    os.chdir("/")

    scratch = [each for each in _SCRATCH if not view.access_to(each, *each.parents)]
    for path in scratch:
        path.mkdir(parents=True)
        _mount("tmpfs", str(path), "tmpfs", _FLAGS[Access.WRITE], _SCRATCH_OPTIONS)
    for path, content in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    for path, access in sorted(view.access.items()):
        above = view.access_to(*path.parents)
        if access > above and path not in files:
            with suppress(FileNotFoundError):
                _bind(path, access)
    streams = {Path("/dev", k): Path("/proc/self/fd", v) for k, v in _STREAMS.items()}
    for name, target in sorted((view.links | streams).items()):
        # One that lies in a bound folder is there already.
        with suppress(OSError):
            if not name.exists():
                name.parent.mkdir(parents=True, exist_ok=True)
                name.symlink_to(target)
    for path in (each for folder in scratch for each in folder.iterdir()):
        # What is written beside a granted path must fail, and not vanish.
        if path not in view.access and not path.is_symlink():
            _mount(str(path), str(path), flags=_MS_BIND | _MS_REC)
            _restrict(path, _MS_RDONLY, 0)
    Path("/proc").mkdir(exist_ok=True)
    _mount("proc", "/proc", "proc", _FLAGS[Access.READ] | _MS_NOEXEC, "hidepid=2")

    linux.libc("umount2", bytes(_OLD_ROOT), _MNT_DETACH)
    _OLD_ROOT.rmdir()
    _restrict(Path("/"), _MS_RDONLY, 0)
    os.umask(mask)


def _bind(path: Path, access: Access) -> None:
    source = _OLD_ROOT / path.relative_to("/")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            path.mkdir()
        else:
            path.touch()
    _mount(str(source), str(path), flags=_MS_BIND | _MS_REC)
    _restrict(path, _FLAGS[access], _AT_RECURSIVE)


def _mount(
    source: str, target: str, kind: str = "", flags: int = 0, options: str = ""
) -> None:
    *names, data = map(os.fsencode, (source, target, kind, options))
    linux.libc("mount", *names, flags, data, name=f"mount {target}")


def _restrict(path: Path, flags: int, how: int) -> None:
    # A mount that came in later would be writable, so none comes to a read-only one.
    change = struct.pack("4Q", flags, 0, _MS_PRIVATE if flags & _MS_RDONLY else 0, 0)
    linux.syscall(
        "mount_setattr", linux.AT_FDCWD, bytes(path), how, change, len(change)
    )
