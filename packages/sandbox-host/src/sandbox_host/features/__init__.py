"""What crosses from a child, one module for each feature.

Each has a module of the same name in the client, and its messages in the `.proto`
file of that name. Main trusts nothing that a child says: a handler checks every id
against main's own records before it acts.
"""
