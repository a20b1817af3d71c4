"""`python -m sandbox_host`, the same as `hass-sandbox`."""

from .admin.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
