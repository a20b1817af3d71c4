"""The seams of speech and of voice satellites."""
