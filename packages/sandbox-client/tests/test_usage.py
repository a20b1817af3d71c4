"""Measuring the processes below a keeper."""

from contextlib import ExitStack
import os
import signal
import subprocess
import sys
from unittest.mock import patch

import psutil
import pytest

from sandbox_client.launch.descendants import Descendants
from sandbox_client.launch.usage import UsageMeter

# It runs each line that it is given, and says when it has.
OBEY = "import subprocess, sys\nfor line in sys.stdin: exec(line); print(flush=True)"


@pytest.fixture
def start():
    def start():
        process = subprocess.Popen(
            [sys.executable, "-c", OBEY],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            text=True,
        )
        stack.enter_context(process)
        stack.callback(os.killpg, process.pid, signal.SIGKILL)
        tell(process, "pass")
        return process

    with ExitStack() as stack:
        yield start


def tell(process, line):
    print(line, file=process.stdin, flush=True)
    process.stdout.readline()


def test_descendants_are_followed_as_they_come_and_go(start):
    start()
    before = set(psutil.Process().children(recursive=True))
    descendants = Descendants()

    def check(count):
        found = set(descendants.find())
        assert found == set(psutil.Process().children(recursive=True)) - before
        assert len(found) == count

    child = start()
    tell(child, "first = subprocess.Popen(['sleep', '60'])")
    check(2)
    tell(child, "second = subprocess.Popen(['sleep', '60'])")
    check(3)
    tell(child, "first.kill(); first.wait()")
    check(2)


def test_a_child_is_measured_again_only_once_it_has_run(start):
    meter = UsageMeter()
    child = start()
    meter.note_base(child.pid)
    with patch.object(meter, "processes", wraps=meter.processes) as looks:
        os.kill(child.pid, signal.SIGSTOP)
        os.waitpid(child.pid, os.WUNTRACED)
        resting = [meter.measure() for _ in range(10)][-1]
        assert looks.call_count < 5

    os.kill(child.pid, signal.SIGCONT)
    tell(child, "held = b'x' * 2**25; more = subprocess.Popen(['sleep', '60'])")
    grown = meter.measure()

    assert (resting.processes, resting.memory) == (1, 0)
    assert grown.processes == 2
    assert grown.memory >= 32
