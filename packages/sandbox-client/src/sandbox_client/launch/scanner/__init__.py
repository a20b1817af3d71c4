"""Tells from an integration's source what it will need, and runs none of it.

Even to parse a stranger's file can crash or exhaust a process, so the host runs this
package in a confined one. It sees no library, and nothing that is worked out as the
code runs.
"""
