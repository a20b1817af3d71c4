"""What the user lets each integration see and do in the rest of the home.

A grant is a kind and a value, such as `read` and `area:kitchen`. The default is none.
"""
