"""The seams of conversations and AI tasks."""
