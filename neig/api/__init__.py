"""The Python interface: pandas tables in, pandas tables out. See docs/python.md.

Every function raises `NeigError` for a mistake in what it is given.
"""
