"""Speech, wake words and voice satellites."""
