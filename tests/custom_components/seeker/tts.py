"""A platform that is never set up."""
