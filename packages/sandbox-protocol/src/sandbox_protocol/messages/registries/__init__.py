"""An integration's own devices and entity rows."""
