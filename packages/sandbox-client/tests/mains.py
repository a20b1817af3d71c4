"""Stands for main: lays out a config folder, and starts keepers."""

from concurrent.futures import ThreadPoolExecutor
import json
import os
from pathlib import Path
import socket
import subprocess
import sys
from tempfile import TemporaryDirectory

import pytest

from sandbox_protocol.framing import FrameReader, frame
from sandbox_protocol.messages.keeper_pb2 import Policy, Report, Usage

NOBODY = 65534
RASPBERRY_PI = Path(__file__).parents[3] / "tests/raspberry_pi"
SOCKETS = {
    "socket": socket.SOCK_STREAM,
    "datagrams": socket.SOCK_DGRAM,
    "packets": socket.SOCK_SEQPACKET,
}
# Where there is only seccomp, main closes its own memory.
VICTIM = """
import ctypes, sys, time
if "raspberry_pi" in str(sys.path):
    ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)
print(flush=True)
time.sleep(60)
"""
FILES = (
    "shared/notes.txt",
    "shared/config/secrets.yaml",
    "shared/config/.storage/auth",
    "shared/config/custom_components/mine/code.py",
    "shared/config/custom_components/other/code.py",
    "shared/config/sandbox/mine/file",
    "shared/config/sandbox/other/file",
    "media/file",
    "temp/file",
)


class Main:
    """A config folder, a process that stands for main, and sockets to aim at."""

    def __init__(self, stack, mechanism, user):
        self.stack, self.user = stack, user
        self.environment = {}
        self.mechanism = mechanism
        if mechanism == "seccomp":
            # It is not asked for, but is all that the machine leaves.
            mechanism, self.environment["PYTHONPATH"] = "", str(RASPBERRY_PI)
        # A socket's path is limited to some 100 bytes, which `tmp_path` may exceed.
        self.root = root = Path(stack.enter_context(TemporaryDirectory()))
        self.config = config = root / "shared/config"
        for name in FILES:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text("text")
        root.chmod(0o755)
        (root / "media").chmod(0o777)
        (config / "sandbox/mine/link").symlink_to(config / "secrets.yaml")
        self.port = self.listen(socket.AF_INET, ("127.0.0.1", 0)).getsockname()[1]
        self.sockets = [
            self.listen(socket.AF_UNIX, address, kind)
            for name, kind in SOCKETS.items()
            for address in (f"{root}/shared/{name}", f"\0{root}/{name}")
        ]
        for name in SOCKETS:
            (root / "shared" / name).chmod(0o777)
        if user:
            for path in (root, *root.rglob("*")):
                os.lchown(path, user, user)
        self.policy = Policy(
            mechanism=mechanism,
            group="mine",
            hidden=str(config),
            home=str(config / "sandbox/mine"),
            temp=str(root / "temp"),
            code=[str(config / "custom_components/mine")],
            read_paths=[str(root / "shared")],
            write_paths=[str(root / "media")],
            network=True,
            limits=Usage(memory=500, files=500, threads=500, processes=500),
        )

    def listen(self, family, address, kind=socket.SOCK_STREAM):
        listener = self.stack.enter_context(socket.socket(family, kind))
        listener.bind(address)
        if kind != socket.SOCK_DGRAM:
            listener.listen()
        return listener

    def popen(self, *command, **options):
        if self.user:
            options |= {"user": self.user, "group": self.user, "extra_groups": []}
        process = subprocess.Popen(
            command,
            start_new_session=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start(self, *arguments):
        """Start a keeper whose child does what `inmate.py` has under this name."""
        self.lifeline, far = map(self.stack.enter_context, socket.socketpair())
        self.keeper = self.popen(
            *(sys.executable, "-P", Path(__file__).with_name("inmate.py")),
            *map(str, (far.fileno(), *arguments)),
            pass_fds=(far.fileno(),),
            cwd="/",
            stdin=subprocess.PIPE,
            env=os.environ | self.environment,
        )
        far.close()
        self.lifeline.settimeout(60)
        self.lifeline.sendall(frame(self.policy.SerializeToString()))
        self.reports = self._reports()
        self.started = started = next(self.reports, Report()).started
        if self.policy.mechanism and started.mechanism not in ("", self.mechanism):
            pytest.skip(f"This machine does not offer it: {started.reason}")
        assert self.mechanism in ("", started.mechanism) or not started.pid
        return started

    def _reports(self):
        frames = FrameReader()
        while data := self.lifeline.recv(4096):
            reports = map(Report.FromString, frames.feed(data))
            yield from (e for e in reports if not e.started.HasField("base_memory"))

    def ask(self, deed, path):
        """Have a child that obeys do something, and return its answer."""
        print(deed, path, file=self.keeper.stdin, flush=True)
        return json.loads(self.keeper.stdout.readline())

    def explore(self):
        """Return the attempts that worked, and all of them."""
        victim = self.popen(
            sys.executable, "-c", VICTIM, env=os.environ | self.environment
        )
        victim.stdout.readline()
        self.start("explore", self.root, victim.pid, self.port)
        output, errors = self.keeper.communicate()
        assert (self.keeper.returncode, errors) == (0, "")
        worked = json.loads(output)
        return {name for name in worked if worked[name]}, set(worked)


def can_run_as(user):
    try:
        command = (sys.executable, "-P", "-c", "import sandbox_client")
        return not subprocess.run(command, user=user, cwd="/", check=False).returncode
    except OSError:
        return False


def apart(namespaces, function):
    """Call a function in a thread that has namespaces of its own."""

    def run():
        try:
            os.unshare(namespaces)
        except PermissionError:
            pytest.skip("Making a namespace takes root")
        return function()

    with ThreadPoolExecutor() as pool:
        return pool.submit(run).result()


def shell(script):
    subprocess.run(["sh", "-ec", f"PATH=$PATH:/usr/sbin:/sbin; {script}"], check=True)
