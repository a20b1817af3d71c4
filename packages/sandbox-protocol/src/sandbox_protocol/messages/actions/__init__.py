"""Actions and intents: an integration's own, and those that it calls."""
