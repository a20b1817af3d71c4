"""Triggers, conditions and device actions, and what automations refer to."""
