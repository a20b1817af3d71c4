"""What keeps a home and its data when the rest of Sandbox cannot run.

After an update of Home Assistant the rest may not even be importable. So this package
imports only the standard library, a few plain modules of ours, and Home Assistant's
oldest public names. `test_fallback.py` lists them, and holds it to that.

`handover` leaves each integration's data where plain Home Assistant looks for it.
`holding` keeps integrations from loading, and `way_out` lets the user run them on
main. All else is what those need to know of the config folder, and blocks.
"""
