"""What crosses from a child, one module for each feature.

Each has a module of the same name in the client, its messages in the `.proto` file of
that name, and a line in `table`. Main trusts nothing that a child says: each message
has a row in `guards`, and the group's `Authority` decides from main's own records.
"""
