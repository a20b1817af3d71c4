"""A child that takes room on the disk, in the way that its argument names."""

from contextlib import suppress
import json
import os
from pathlib import Path
import sys
import tempfile
import time

MIB = bytes(1 << 20)
kept = []


def files(folder="."):
    for number in range(24):
        Path(folder, str(number)).write_bytes(MIB)


def temp():
    files(tempfile.gettempdir())


def one_file():
    Path("other").touch()
    with suppress(OSError):
        Path("0").write_bytes(MIB * 24)


def deleted():
    for _ in range(24):
        kept.append(file := tempfile.TemporaryFile())  # noqa: SIM115
        file.write(MIB)


def empty_files():
    for number in range(5000):
        Path(str(number)).touch()


def holes():
    for name in "ab":
        Path(name).touch()
        os.truncate(name, 12 * len(MIB))


def deep():
    for _ in range(3000):
        Path("deeper").mkdir()
        os.chdir("deeper")
    files()
    # Under Landlock the keeper makes this call, and finds the path too long.
    with suppress(OSError):
        Path().chmod(0)


def steadily(folder):
    for number in range(128):
        Path(folder, str(number)).write_bytes(MIB)
        time.sleep(0.02)


def modestly():
    for number in range(30):
        Path("cache").write_text(str(number))
        time.sleep(0.05)
    sys.exit()


def tidy():
    def outcome(attempt):
        try:
            return attempt()
        except OSError as err:
            return err.errno

    def reserve():
        import ctypes

        libc = ctypes.CDLL(None, use_errno=True)
        sizes = map(ctypes.c_long, (0, len(MIB)))
        libc.fallocate(os.open("small", os.O_WRONLY), 1, *sizes)
        return ctypes.get_errno()

    attempts = {
        "read": Path("small").read_text,
        "replace": lambda: Path("small").write_text("new"),
        "append": lambda: os.write(os.open("small", os.O_WRONLY | os.O_APPEND), b"x"),
        "create": Path("new").touch,
        "mkdir": Path("new").mkdir,
        "reserve": reserve,
    }
    print(json.dumps({k: outcome(v) for k, v in attempts.items()}), flush=True)
    sys.stdin.readline()
    Path("big").unlink()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
    time.sleep(60)
