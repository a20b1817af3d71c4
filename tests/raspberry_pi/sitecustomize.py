"""On the Python path, this makes a process's machine like Docker on Raspberry Pi OS.

Its kernel has no Landlock, `unshare` is refused, and root has only some capabilities.
"""

import errno
import os
import struct

from sandbox_client.confinement import bpf, linux, seccomp

DOCKERS_CAPABILITIES = 0xA80425FB

if linux.libc("prctl", 39, 0, 0, 0, 0) == 0:  # PR_GET_NO_NEW_PRIVS: not yet done.
    if os.geteuid() == 0:
        held = int(os.environ.get("CAPABILITIES", DOCKERS_CAPABILITIES))
        sets = struct.pack("6I", held, held, 0, 0, 0, 0)
        linux.syscall("capset", struct.pack("Ii", 0x20080522, 0), sets)
    linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
    errors = {
        "landlock_create_ruleset": errno.ENOSYS,
        "unshare": errno.EPERM,
        "pidfd_getfd": errno.EPERM,
    }
    seccomp.load(
        [bpf.Rule(linux.number(name), bpf.fail(code)) for name, code in errors.items()]
    )
