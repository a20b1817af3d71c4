"""What the network's zones cost, by the same work with and without confinement."""

import asyncio
import json
from pathlib import Path
import socket
from statistics import median
import sys
from tempfile import TemporaryDirectory

from sandbox_protocol.messages.keeper_pb2 import Policy
from sandbox_protocol.wire.framing import frame

from .report import Table

_MECHANISMS = ("none", "landlock", "namespaces")
# Of the unconfined rate.
_LEAST_THROUGHPUT = 0.95


async def network(rounds=15, mebibytes=512):
    runs = {each: [] for each in _MECHANISMS}
    for _ in range(rounds):
        for mechanism, results in runs.items():
            results.append(await _run(mechanism, mebibytes))
    table = Table("Network", ("Measure", "Unconfined", "Landlock", "Namespaces"))
    for name in runs["none"][0]:
        plain, *confined = (median(e[name] for e in runs[m]) for m in _MECHANISMS)
        table.rows.append((name, plain, *confined))
        if "MiB/s" in name and (share := min(confined) / plain) < _LEAST_THROUGHPUT:
            table.faults.append(f"{name}: {share:.0%} of the unconfined rate")
    return [table]


async def _run(mechanism, mebibytes):
    near, far = socket.socketpair()
    with near, far, TemporaryDirectory() as folder:
        policy = Policy(mechanism=mechanism, home=folder, temp=folder, network=True)
        policy.limits.files = 1000
        near.sendall(frame(policy.SerializeToString()))
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", Path(__file__).with_name("talker.py")),
            *map(str, (far.fileno(), mebibytes)),
            pass_fds=[far.fileno()],
            stdout=asyncio.subprocess.PIPE,
        )
        return json.loads((await child.communicate())[0])
