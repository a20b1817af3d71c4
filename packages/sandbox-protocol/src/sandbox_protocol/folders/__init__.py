"""How folders cross a link: code one way, and the private folder both ways.

A *round* is one talk over a pipe, after which main's copy of the private folder and the
client's folder agree. `main_side` and `client_side` are its two halves. The client
remembers what they last agreed on, and decides. Main only checks what it is sent. So a
restored backup is a change on main like any other, and no clocks are compared.

Everything here blocks, except `talk.async_talk`, which gives it a thread.
"""
