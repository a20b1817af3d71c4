"""A group whose process someone else starts, and which dials main."""
