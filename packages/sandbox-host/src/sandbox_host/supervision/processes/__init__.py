"""Starting, watching and ending one process."""
