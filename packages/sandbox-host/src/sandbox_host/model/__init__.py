"""Plain data, and the formats and places in which it is stored."""
