"""Import every module of the package named on the command line."""

import importlib
import pkgutil
import sys

package = importlib.import_module(sys.argv[1])
modules = list(pkgutil.walk_packages(package.__path__, f"{package.__name__}."))
for module in modules:
    importlib.import_module(module.name)
print(f"Imported {package.__name__} and its {len(modules)} modules.")
