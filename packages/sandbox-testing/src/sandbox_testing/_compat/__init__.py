"""The compatibility runner: each suite plain, then sandboxed, compared test by test."""
