"""The agent: what a paired machine runs, to start sandboxes for main."""
