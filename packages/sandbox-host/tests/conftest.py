from itertools import count
import json
import os
import signal
import sys

import pytest


class ConfigFolder:
    """A config folder that Home Assistant has never started in."""

    def __init__(self, path):
        self.path = path
        self.placements = path / ".storage/sandbox.placements"
        path.mkdir()

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def add_custom(self, domain, *files, **manifest):
        for name in ("__init__.py", *files):
            self.write(f"custom_components/{domain}/{name}", "raise SystemExit")
        manifest = {"domain": domain, "version": "1.0"} | manifest
        self.write(f"custom_components/{domain}/manifest.json", json.dumps(manifest))

    def set_entries(self, *domains, source="user"):
        entries = [{"domain": domain, "source": source} for domain in domains]
        stored = {"version": 1, "data": {"entries": entries}}
        self.write(".storage/core.config_entries", json.dumps(stored))

    def files(self):
        """Return each file's content. Links, and the record of them, are left out."""
        return {
            str(each.relative_to(self.path)): each.read_bytes()
            for each in self.path.rglob("*")
            if each.is_file(follow_symlinks=False) and each.name != "sandbox.handover"
        }


@pytest.fixture
def config(tmp_path):
    return ConfigFolder(tmp_path / "config")


def _was_killed(step, function, *args):
    """Run a function in a process that is killed before its nth change on disk."""
    changes = {"os.chmod", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.utime"}
    changes.add("os.symlink")
    steps = count()

    def audit(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in changes) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    if not (pid := os.fork()):
        try:
            sys.addaudithook(audit)
            function(*args)
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return bool(code)


@pytest.fixture
def was_killed():
    return _was_killed
