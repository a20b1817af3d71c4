"""`python -m sandbox_testing`, the same as `sandbox-compat`."""

import sys

from ._compat.cli import main

if __name__ == "__main__":
    sys.exit(main())
