"""Conversations, AI tasks and tools for language models."""
