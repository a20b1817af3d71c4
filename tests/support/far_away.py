"""Other machines on a test's own network, with real clients on them.

    async with far_away.home("gadget") as home:
        client = await far_away.host().pair(home, "gadget")

Each has its own network, mounts and host name, and cannot see the config folder of a
home that it is paired with. Process ids are shared, so a test can kill what runs there.
"""

from contextlib import ExitStack, closing, contextmanager
import json
import os
from pathlib import Path
import subprocess
import sys

import pytest
from tests.support.cable import Cable
from tests.support.lan import MAIN, ip
from tests.support.servers import HOST, find, lacking

from sandbox_testing import eventually

# A client starts a template and a child, perhaps beside many other processes.
PATIENCE = 90
ON_THE_LAN = {"server_host": [HOST, MAIN]}
_OTHER_LIMITS = Path(__file__).parents[1] / "other_limits"
_FIRST_HOST = 20


class FarClient:
    """`python -m sandbox_client` on a host. Each start reads `words` and `env`."""

    def __init__(self, host, group, keep, words, env):
        self.host, self.group, self.keep = host, group, keep
        self.words, self.env = words, env
        self.process = None
        self._log = keep.with_name(f"{keep.name}.log")

    @property
    def output(self):
        """All that it has printed, in all its runs."""
        return self._log.read_text(errors="replace")

    def start(self):
        """Run the command, which is the same each time."""
        self.kill()
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.host.there, *map(str, self.words)],
                env=os.environ | self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    async def running(self, home):
        """Wait until main has the group set up there, and return what it says of it."""

        async def group_runs():
            assert self.process.poll() is None, "The client has exited"
            group = (await home.ws("sandbox/info"))["groups"].get(self.group, {})
            is_up = group.get("state") == "running" and not group.get("is_recovering")
            pid = (group.get("machine") or {}).get("pid")
            return is_up and self.host.runs(pid) and group

        try:
            return await eventually(group_runs, PATIENCE)
        except AssertionError as err:
            err.add_note(f"The client said:\n{self.output[-4000:]}")
            raise

    async def exited(self):
        """Wait until it has exited, and return its code."""
        await eventually(lambda: self.process.poll() is not None, PATIENCE)
        return self.process.returncode

    async def stop(self):
        """Stop it in order, and return its exit code."""
        self.process.terminate()
        return await self.exited()

    def kill(self):
        """End it at once, if it is running."""
        if self.process:
            self.process.kill()
            self.process.wait()


class FarHost:
    """One machine. `there` holds the words that run a command on it.

    With `bad_cable`, `cable` can delay, lose and cut its traffic.
    """

    def __init__(self, network, number, name, bad_cable):
        self.name, self.address = name, f"192.168.77.{number}"
        self.directory = network.directory / name
        self.directory.mkdir(parents=True, exist_ok=True)
        self._network = network
        self._hidden = set()
        # It holds the namespaces until its input closes, even if the tests are killed.
        holder = [find("unshare"), "--net", "--mount", "--uts", "sh", "-c"]
        holder.append('echo "$0" >/proc/sys/kernel/hostname && echo && exec cat')
        self._holder = network.ending.enter_context(
            subprocess.Popen(
                [*holder, name], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        )
        if not self._holder.stdout.readline():
            lacking("This needs to make a mount namespace")
        self.there = [
            *(find("nsenter"), f"--target={self._holder.pid}", "-n", "-m", "-u"),
            *(find("setpriv"), "--pdeathsig=KILL"),
        ]
        self._connect(f"port{number}", bad_cable)

    def _connect(self, port, bad_cable):
        if not bad_cable:
            ip(f"link add {port} type veth peer name eth0")
        elif os.access("/dev/net/tun", os.W_OK):
            self.cable = Cable(port, "eth0")
            self._network.ending.enter_context(closing(self.cable))
        else:
            lacking("This needs /dev/net/tun")
        ip(f"link set eth0 netns {self._holder.pid}")
        ip(
            f"address add {self.address}/24 broadcast + dev eth0",
            *("link set lo up", "link set eth0 up", "route add 224.0.0.0/4 dev eth0"),
            there=self.there,
        )
        self._network.lan.plug(port)

    def run(self, *words):
        """Run a command there, and return its output."""
        return subprocess.check_output([*self.there, *map(str, words)], text=True)

    @contextmanager
    def network(self):
        """Make sockets there. Nothing may be awaited meanwhile."""
        with (
            Path("/proc/thread-self/ns/net").open() as here,
            Path(f"/proc/{self._holder.pid}/ns/net").open() as there,
        ):
            os.setns(there, os.CLONE_NEWNET)
            try:
                yield
            finally:
                os.setns(here, os.CLONE_NEWNET)

    def runs(self, pid):
        """Return whether a process is on this machine."""
        try:
            return f" {self.address}\n" in Path(f"/proc/{pid}/net/fib_trie").read_text()
        except OSError:
            return False

    def hide(self, folder):
        """Make a folder empty and read-only on this machine."""
        if folder not in self._hidden:
            self._hidden.add(folder)
            self.run(find("mount"), "-t", "tmpfs", "-o", "ro", "hidden", folder)

    def set_clock(self, days):
        """Make what starts from now on see other times, on its clocks and its files.

        A confined process keeps those only if it may read `/etc/faketimerc`.
        """
        libraries = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        library = next(libraries, None) or lacking(
            "libfaketime is missing: run scripts/install-programs"
        )
        # A variable would not reach the integration, whose environment is cleared.
        (added := self.directory / "etc").mkdir()
        (added / "ld.so.preload").write_text(f"{library}\n")
        (added / "faketimerc").write_text(f"{days:+}d\n")
        layers = f"lowerdir={added}:/etc"
        self.run(find("mount"), "-t", "overlay", "-o", layers, "clock", "/etc")
        self.there += [find("unshare"), "--time", "--boottime=9000", "--monotonic=9000"]

    def client(self, home, group, code, *, url=None, keep=None, env=None, before=()):
        """Start a client, without `--pair` if `code` is None, and wait for nothing.

        `before` holds words to put ahead of the command.
        """
        self.hide(home.config_dir)
        keep = keep or self.directory / group
        words = [*before, sys.executable, "-m", "sandbox_client", "--name", group]
        words += ["--url", url or f"ws://{MAIN}:{home.port}", "--keep", keep]
        words += ["--pair", code] if code else []
        client = FarClient(self, group, keep, words, self._network.env | (env or {}))
        self._network.ending.callback(client.kill)
        client.start()
        return client

    async def pair(self, home, group, **options):
        """Pair a new client, and return it once the group runs on this machine."""
        code = (await home.ws("sandbox/pair", group=group))["code"]
        client = self.client(home, group, code, **options)
        await client.running(home)
        return client


class Machines:
    """The machines on a `Lan`, which end when this is closed."""

    def __init__(self, lan, directory):
        self.lan, self.directory = lan, directory
        self.ending = ExitStack()
        self.env = {}
        self._hosts = 0

    def set_limits(self, **limits):
        """Change the protocol's limits, for homes and clients that are made later."""
        self.env = {
            "PYTHONPATH": str(_OTHER_LIMITS),
            "PROTOCOL_LIMITS": json.dumps(limits),
        }

    def host(self, name=None, *, bad_cable=False):
        """Return a new machine. The first is called `shed`."""
        number, self._hosts = self._hosts, self._hosts + 1
        name = name or (f"shed{number + 1}" if number else "shed")
        return FarHost(self, _FIRST_HOST + number, name, bad_cable)

    def close(self):
        self.ending.close()


class FarAway(Machines):
    """Machines, and homes that they can reach."""

    def __init__(self, lan, kit):
        super().__init__(lan, kit.directory)
        self._kit = kit

    def home(self, *custom, env=None, http=(), **options):
        """Return `kit.home`, which also listens at `MAIN`."""
        options = {"forked": not (env or options.get("python"))} | options
        env = self.env | (env or {})
        http = ON_THE_LAN | dict(http)
        return self._kit.home(*custom, http=http, env=env, **options)


@pytest.fixture
def far_away(lan, kit):
    """Put the test on a network of its own, which other machines can join."""
    with closing(FarAway(lan, kit)) as network:
        yield network
