"""On the Python path, this gives the protocol the limits in `PROTOCOL_LIMITS`.

Editing the file would make main's code differ from its client's. The variable is read
at the import, so that each forked home can have its own.
"""

from importlib.machinery import PathFinder, SourceFileLoader
import json
import os
import sys


class _Loader(SourceFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        for name, value in json.loads(os.environ.get("PROTOCOL_LIMITS", "{}")).items():
            getattr(module, name)
            setattr(module, name, value)


class _Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        if name != "sandbox_protocol.limits":
            return None
        spec = PathFinder.find_spec(name, path)
        spec.loader = _Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder)
