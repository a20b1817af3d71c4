"""What both sides do alike for speech, wake words and voice satellites."""
