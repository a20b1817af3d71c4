"""Starts, follows and ends keepers on this machine.

Main does that for a local group, and a client on another machine does it for main.
"""
