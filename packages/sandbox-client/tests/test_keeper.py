"""A keeper and its child under each mechanism, with the test as main."""

from contextlib import ExitStack
import json
import os
from pathlib import Path
import signal
import socket
import subprocess
import sys
from tempfile import TemporaryDirectory

import psutil
import pytest

from sandbox_protocol.framing import FrameReader, frame
from sandbox_protocol.messages.keeper_pb2 import Policy, Report, Usage

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")

NOBODY = 65534
ALLOWED = {
    *("read its code", "read a granted path", "write a granted path", "write at home"),
    *("write a temp file", "move a file home", "import", "load certificates"),
    *("resolve a name", "read its own state", "run a thread", "end its own process"),
    *("make a socket pair", "use the network"),
}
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
        # A socket's path is limited to some 100 bytes, which `tmp_path` may exceed.
        self.root = root = Path(stack.enter_context(TemporaryDirectory()))
        self.config = config = root / "shared/config"
        for name in FILES:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text("text")
        (root / "media").chmod(0o777)
        (config / "sandbox/mine/link").symlink_to(config / "secrets.yaml")
        self.port = self.listen(socket.AF_INET, ("127.0.0.1", 0))[1]
        self.listen(socket.AF_UNIX, f"{root}/shared/socket")
        self.listen(socket.AF_UNIX, f"\0{root}")
        self.listen(socket.AF_UNIX, f"{root}/shared/datagrams", socket.SOCK_DGRAM)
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
        if kind == socket.SOCK_STREAM:
            listener.listen()
        return listener.getsockname()

    def popen(self, *command, **options):
        if self.user:
            options |= {"user": self.user, "group": self.user, "extra_groups": []}
        process = subprocess.Popen(command, start_new_session=True, **options)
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
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            cwd="/",
        )
        far.close()
        self.lifeline.sendall(frame(self.policy.SerializeToString()))
        self.reports = self._reports()
        started = next(self.reports, Report()).started
        if started.mechanism == "none" != self.policy.mechanism:
            pytest.skip(f"This machine does not offer it: {started.reason}")
        return started

    def _reports(self):
        frames = FrameReader()
        while data := self.lifeline.recv(4096):
            yield from map(Report.FromString, frames.feed(data))

    def explore(self):
        """Return the attempts that worked, and all of them."""
        victim = self.popen("sleep", "60")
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


@pytest.fixture(params=[None, NOBODY], ids=["as is", "unprivileged"])
def user(request):
    if request.param and not can_run_as(request.param):
        pytest.skip("This takes root, and a Python that others can run")
    return request.param


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(params=["landlock", "namespaces"])
def main(request, stack, user):
    return Main(stack, request.param, user)


def test_a_child_can_do_its_work_and_nothing_else(main):
    worked, _ = main.explore()

    assert worked == ALLOWED


def test_unconfined_the_same_attempts_work(stack):
    main = Main(stack, "none", None)

    worked, tried = main.explore()

    # The machine itself may refuse these.
    doubtful = {
        "trace main",
        "open main's memory",
        "make a namespace",
        "set an attribute",
    }
    assert tried - worked <= doubtful


def test_a_group_can_have_no_network(main):
    main.policy.network = False

    assert main.explore()[0] == ALLOWED - {"use the network"}


def test_a_child_has_no_powers_and_gives_way(main):
    started = main.start("escape")
    main.keeper.stdout.readline()

    lines = Path(f"/proc/{started.pid}/status").read_text().splitlines()
    status = dict(line.split(":\t", 1) for line in lines)
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert {int(status[f"Cap{each}"], 16) for each in ("Eff", "Prm", "Amb")} == {0}
    assert Path(f"/proc/{started.pid}/oom_score_adj").read_text() == "500\n"
    child = psutil.Process(started.pid)
    assert child.nice() == min(os.nice(0) + 5, 19)
    is_other = child.uids().real != psutil.Process(main.keeper.pid).uids().real
    assert started.has_own_user is is_other
    if started.mechanism == "namespaces" and not main.user and can_run_as(NOBODY):
        assert is_other


@pytest.mark.parametrize("is_granted", [True, False])
def test_a_device_needs_a_grant(main, is_granted):
    ours, theirs = os.openpty()
    for each in (ours, theirs):
        main.stack.callback(os.close, each)
    os.fchmod(theirs, 0o666)
    (name := main.root / "port").symlink_to(os.ttyname(theirs))
    if is_granted:
        main.policy.devices.append(f"{main.root}/po*")

    main.start("use_device", name)

    assert main.keeper.wait() == (not is_granted)
    if is_granted:
        assert os.read(ours, 5) == b"hello"


def test_a_device_that_appears_is_reported(stack):
    main = Main(stack, "", None)
    main.policy.devices.append(f"{main.root}/port*")
    main.start("escape")

    (main.root / "port1").symlink_to("/dev/null")

    assert next(main.reports).new_path == f"{main.root}/port1"


@pytest.mark.parametrize("resource", ["memory", "files", "threads", "processes"])
def test_a_leak_is_ended_and_named(stack, resource):
    main = Main(stack, "", None)
    setattr(main.policy.limits, resource, 80)
    main.policy.limits.memory = 80 if resource == "memory" else 5000

    main.start("leak", resource)

    exceeded = next(main.reports).exceeded
    assert (exceeded.resource, exceeded.used > 80) == (resource, True)
    assert main.keeper.wait() == -signal.SIGKILL


def test_nothing_outlives_the_lifeline(main):
    main.start("escape")
    main.keeper.stdout.readline()
    below = psutil.Process(main.keeper.pid).children(recursive=True)
    assert len(below) >= 2

    main.lifeline.close()

    main.keeper.wait()
    assert not any(each.is_running() for each in below)


def test_the_keeper_ends_as_its_child_did(main):
    main.start("crash")

    assert main.keeper.wait() == -signal.SIGSEGV


def test_mandatory_confinement_starts_nothing_without(stack):
    main = Main(stack, "none", None)
    main.policy.is_mandatory = True

    assert main.start("escape").pid == 0
    assert main.keeper.communicate() == (
        "",
        "Confinement is required, but it is turned off\n",
    )
