"""A child that speaks the protocol directly, and means harm."""
