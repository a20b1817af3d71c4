"""The runtime in a sandbox's process.

The public interface is the command: `python -m sandbox_client --help`.
"""
