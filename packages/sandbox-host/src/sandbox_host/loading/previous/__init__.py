"""The version that a custom integration ran before an update, and going back to it."""
