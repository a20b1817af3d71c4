"""Stands for main: lays out a config folder, and starts keepers."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
import json
import os
from pathlib import Path
from queue import SimpleQueue
import socket
import subprocess
import sys
from tempfile import TemporaryDirectory
from threading import Thread

import pytest

from sandbox_protocol.messages.keeper_pb2 import Policy, Report, Usage, Verdict
from sandbox_protocol.wire.framing import FrameReader, frame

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
        self.allowed = {("127.0.0.1", self.port)}
        self.questions, self.contacts = [], set()
        self.asks, self.own_ports = [], set()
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
        self.lifeline.sendall(frame(self.policy.SerializeToString()))
        reports = SimpleQueue()
        Thread(target=self._serve, args=(self.lifeline, reports), daemon=True).start()
        self.reports = iter(lambda: reports.get(timeout=60), None)
        self.started = started = next(self.reports, Report()).started
        if self.policy.mechanism and started.mechanism not in ("", self.mechanism):
            pytest.skip(f"This machine does not offer it: {started.reason}")
        assert self.mechanism in ("", started.mechanism) or not started.pid
        return started

    def _serve(self, lifeline, reports):
        """Answer the keeper's questions from `allowed`, and pass the news on."""
        frames = FrameReader()
        with suppress(OSError):
            while data := lifeline.recv(4096):
                for report in map(Report.FromString, frames.feed(data)):
                    if report.HasField("question"):
                        verdict = self._judge(report.question)
                        lifeline.sendall(frame(verdict.SerializeToString()))
                    elif seen := report.contacts.endpoints:
                        self.contacts |= {(e.address, e.port, e.zone) for e in seen}
                        self.own_ports |= {e.port for e in seen if e.is_own}
                    elif not report.started.HasField("base_memory"):
                        reports.put(report)
        reports.put(None)

    def _judge(self, question):
        wish = {
            "connect": (question.connect.address, question.connect.port),
            "listen": question.listen,
            "ping": "ping",
        }[question.WhichOneof("wish")]
        self.questions.append(wish)
        if not (question.is_quiet or wish in self.allowed):
            self.asks.append(wish)
        return Verdict(id=question.id, is_allowed=wish in self.allowed)

    def ask(self, deed, path):
        """Have a child that obeys do something, and return its answer."""
        print(deed, path, file=self.keeper.stdin, flush=True)
        return json.loads(self.keeper.stdout.readline())

    def call(self, *words):
        """Have a child that uses sockets call a function of `callers.py`."""
        print(json.dumps(words), file=self.keeper.stdin, flush=True)
        answer = self.keeper.stdout.readline()
        assert answer, self.keeper.stderr.read()
        return json.loads(answer)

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
