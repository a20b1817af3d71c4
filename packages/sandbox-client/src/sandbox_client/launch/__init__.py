"""The processes that come before a child's runtime, or stand beside it."""
