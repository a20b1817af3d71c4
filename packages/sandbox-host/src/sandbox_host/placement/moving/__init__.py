"""Moves integrations, with their data, between main and the groups.

Entries, devices, entity rows and history are main's wherever an integration runs.
What has to be carried is its stores, its restore state and its files.

`choice` says which integrations move, `plan` what they take along, and `journal`
carries that over. Everything but `live` and `notices` blocks, and needs no running
Home Assistant.
"""
