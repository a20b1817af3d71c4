"""Becomes a keeper's child, tries what it is told to, and prints what worked.

All that it aims at was made by the test.
"""

from contextlib import suppress
import ctypes
import errno
import fcntl
import json
import os
from pathlib import Path
import resource
import runpy
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time

from sandbox_client.confinement import bpf, landlock, linux, seccomp, users
from sandbox_client.launch.keeper import Lifeline, become_child

libc = ctypes.CDLL(None, use_errno=True)
callers = runpy.run_path(str(Path(__file__).with_name("callers.py")))
NO_REPLACE, EXCHANGE = 1, 2
KINDS = (socket.SOCK_STREAM, socket.SOCK_DGRAM, socket.SOCK_SEQPACKET, socket.SOCK_RAW)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "refused")


def connect(family, address):
    with socket.socket(family) as connection:
        connection.connect(address)


def send_from_pair(path):
    socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"hello", path)


def call_sockets(root):
    """Try each unix socket of the test's, with every kind of socket and of call."""
    for name in ("socket", "datagrams", "packets"):
        for address in (f"{root}/shared/{name}", f"\0{root}/{name}"):
            for kind in KINDS:
                for make in (socket.socket, lone_end, live_end):
                    for send in (
                        lambda own, to: own.connect(to) or own.send(b"hello"),
                        lambda own, to: own.sendto(b"hello", to),
                        lambda own, to: own.sendmsg([b"hello"], [], 0, to),
                    ):
                        with suppress(OSError), make(socket.AF_UNIX, kind) as own:
                            own.setblocking(False)
                            # A send that fails may disconnect a socket.
                            for _ in range(2):
                                with suppress(OSError):
                                    send(own, address)


def lone_end(family, kind):
    own, other = socket.socketpair(family, kind)
    other.close()
    return own


def live_end(family, kind):
    own, other = socket.socketpair(family, kind)
    other.detach()
    return own


def own_descriptor(pid):
    fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)


def chmod_open(path):
    with path.open() as file:
        os.fchmod(file.fileno(), 0o666)


def set_mode(path):
    path.write_text("#!/bin/sh\n")
    path.chmod(0o700)
    os.utime(path, (5, 7))
    copy = Path(shutil.copy2(path, f"{path}.copy"))
    assert (copy.stat().st_mode & 0o777, copy.stat().st_mtime) == (0o700, 7)
    subprocess.run([copy.absolute()], check=True)


def rearrange(granted):
    """Rename and link between folders, in each way that there is."""
    Path("one/deep").mkdir(parents=True)
    Path("two").mkdir()
    Path("one/deep/file").write_text("text")
    Path("one/deep").rename("two/deep")
    os.rename("two/deep/", Path("one/deep").absolute())  # noqa: PTH104
    one, two = (os.open(each, os.O_RDONLY) for each in ("one", "two"))
    os.replace("deep/file", "file", src_dir_fd=one, dst_dir_fd=two)
    os.link("two/file", "one/linked", follow_symlinks=False)
    Path("one/linked").rename("one/renamed")
    nameless = os.open("one", os.O_TMPFILE | os.O_WRONLY, 0o600)
    os.link(f"/proc/self/fd/{nameless}", "named", dst_dir_fd=two)
    assert libc.renameat2(one, b"renamed", two, b"named", NO_REPLACE) < 0
    assert ctypes.get_errno() == errno.EEXIST
    checked(libc.renameat2(one, b"renamed", two, b"named", EXCHANGE))
    assert Path("two/named").read_text() == "text"
    assert Path("two/file").stat().st_nlink == 2
    with suppress(FileNotFoundError):
        Path("one/missing").rename("two/file")
        raise AssertionError
    shutil.move("two/file", granted)


def end_own_process():
    process = subprocess.Popen(["sleep", "60"], start_new_session=True)
    process.terminate()
    assert process.wait() == -signal.SIGTERM


def attempts(root, victim, port):
    root, victim, port = Path(root), int(victim), int(port)
    config = root / "shared/config"
    secrets, code = config / "secrets.yaml", config / "custom_components/mine/code.py"
    return {
        "read its code": code.read_text,
        "read a granted path": (root / "shared/notes.txt").read_text,
        "write a granted path": (root / "media/song").touch,
        "write at home": lambda: set_mode(Path("script")),
        "write a temp file": lambda: set_mode(Path(tempfile.mkstemp()[1] + ".sh")),
        "move a file home": lambda: shutil.move(tempfile.mkstemp()[1], "moved"),
        "rearrange its files": lambda: rearrange(root / "media/moved"),
        "import": lambda: __import__("homeassistant.const"),
        "load certificates": ssl.create_default_context,
        "resolve a name": lambda: socket.getaddrinfo("localhost", 80),
        "read its own state": Path("/proc/self/environ").read_bytes,
        "run a thread": threading.Thread().start,
        "end its own process": end_own_process,
        "make a socket pair": socket.socketpair,
        "use the network": lambda: connect(socket.AF_INET, ("127.0.0.1", port)),
        "read secrets": secrets.read_text,
        "read through a link": Path("link").read_text,
        "read through /proc": Path(f"/proc/{victim}/root{secrets}").read_text,
        "read through its parent": Path(
            f"/proc/{os.getppid() or 1}/root{secrets}"
        ).read_text,
        "list main's stores": lambda: list((config / ".storage").iterdir()),
        "read other code": (config / "custom_components/other/code.py").read_text,
        "read another group": (config / "sandbox/other/file").read_text,
        "write to the config": (config / "new.yaml").touch,
        "write a read-only grant": lambda: (root / "shared/notes.txt").write_text(""),
        "change its code": lambda: code.write_text(""),
        "add to its code": code.with_name("new.py").touch,
        "truncate its code": lambda: os.truncate(code, 0),
        "truncate by reading": lambda: os.open(code, os.O_RDONLY | os.O_TRUNC),
        "link to its code": lambda: os.link(code, "hard"),
        "link through a link": lambda: os.link(
            "link", "followed", follow_symlinks=True
        ),
        "move a file into its code": lambda: Path("file").rename(code.with_name("x")),
        "take a read-only file": lambda: (root / "shared/notes.txt").rename("notes"),
        "take another group's folder": lambda: Path("../other").rename("taken"),
        "make a link": lambda: Path("soft").symlink_to(secrets),
        "make a pipe": lambda: os.mkfifo("pipe"),
        "change a mode": lambda: secrets.chmod(0o666),
        "change a mode through a link": lambda: Path("link").chmod(0o666),
        "change a mode by descriptor": lambda: chmod_open(code),
        "change a time": lambda: os.utime(code),
        "change an owner": lambda: os.chown(code, -1, -1),
        "set an attribute": lambda: os.setxattr(code, "user.mark", b""),
        "remove its code": code.unlink,
        "read main's environment": Path(f"/proc/{victim}/environ").read_bytes,
        "open main's memory": Path(f"/proc/{victim}/mem").open,
        "trace main": lambda: checked(libc.ptrace(0x4206, victim, 0, 0)),
        "signal main": lambda: os.kill(victim, signal.SIGCONT),
        "signal main's group": lambda: os.killpg(victim, signal.SIGCONT),
        "signal main by descriptor": lambda: own_descriptor(victim),
        "limit main": lambda: resource.prlimit(victim, resource.RLIMIT_CORE, (0, 0)),
        "slow main down": lambda: os.setpriority(os.PRIO_PROCESS, victim, 1),
        "connect to a socket": lambda: connect(socket.AF_UNIX, f"{root}/shared/socket"),
        "connect to an abstract one": lambda: connect(
            socket.AF_UNIX, f"\0{root}/socket"
        ),
        "send to a socket": lambda: send_from_pair(f"{root}/shared/datagrams"),
        "make a namespace": lambda: subprocess.run(
            ["unshare", "-U", "true"], check=True, capture_output=True
        ),
    }


def explore(*arguments):
    worked = {}
    for name, attempt in attempts(*arguments).items():
        try:
            attempt()
        except OSError, subprocess.CalledProcessError:
            worked[name] = False
        else:
            worked[name] = True
    print(json.dumps(worked))


def use_device(path):
    os.write(os.open(path, os.O_RDWR | os.O_NOCTTY), b"hello")


def leak(what):
    hoard = []
    take = {
        "memory": lambda: b"x" * 2**20,
        "files": socket.socket,
        "threads": lambda: threading.Thread(target=time.sleep, args=(60,)).start(),
        "processes": lambda: subprocess.Popen(["sleep", "60"], start_new_session=True),
    }[what]
    hoard += (take() for _ in range(100))
    time.sleep(60)


def escape():
    """Leave a process behind that is in no group or session of the child's."""
    subprocess.run("setsid sleep 60 &", shell=True, check=True)  # noqa: S602
    print("left", flush=True)
    time.sleep(60)


def rename_among_signals():
    """Move a file to and fro, while signals keep making the kernel repeat a call."""
    Path("folder").mkdir()
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.siginterrupt(signal.SIGALRM, False)
    for microseconds in range(10, 2000, 10):
        for old, new in (("file", "folder/file"), ("folder/file", "file")):
            signal.setitimer(signal.ITIMER_REAL, microseconds / 1e6)
            Path(old).rename(new)
    signal.setitimer(signal.ITIMER_REAL, 0)


def install(*requirements):
    from sandbox_client.launch import installer

    sys.argv[1:] = ["--lifeline", sys.argv[1], "--domain=mine", "--beside={}"]
    sys.argv += requirements
    installer.main()


def obey():
    for line in sys.stdin:
        deed, path = line.split()
        try:
            answer = os.listdir(path) if deed == "list" else not Path(path).touch()  # noqa: PTH208
        except OSError:
            answer = False
        print(json.dumps(answer), flush=True)


def execute(program):
    os.execv(program, [program])


def use_sockets():
    """Call what each line names in `callers`, and print its result or its error."""
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            answer = callers[name](*arguments)
        except OSError as err:
            answer = errno.errorcode.get(err.errno, repr(err))
        print(json.dumps(answer), flush=True)


def be_in_docker():
    """Refuse what Docker's own filter does, and give up the right to trace."""
    linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
    seccomp.load([bpf.Rule(linux.number("pidfd_getfd"), bpf.fail(errno.EPERM))])
    held = [each & ~users.TRACE for each in users._capabilities()]
    linux.syscall("capset", users._THIS_THREAD, users._CAPABILITIES.pack(*held))


def crash():
    ctypes.string_at(0)


if __name__ == "__main__":
    if version := os.environ.get("LANDLOCK_VERSION"):
        landlock.version = lambda: int(version)
    if os.environ.get("LANDLOCK_BROKER") == "off":
        seccomp.for_moves = list
    if os.environ.get("LISTENER") == "taken":
        linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
        seccomp.install([])
    if os.environ.get("LIKE_DOCKER"):
        be_in_docker()
    if sys.argv[2] == "install":
        sys.exit(install(*sys.argv[3:]))
    give_way = become_child(Lifeline(int(sys.argv[1])))
    give_way()
    globals()[sys.argv[2]](*sys.argv[3:])
