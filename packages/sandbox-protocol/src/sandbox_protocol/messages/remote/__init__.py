"""The messages between main and the agent on another machine."""
