"""Takes as long to import as a large library does on a small board."""

import threading

threading.Event().wait(6)
