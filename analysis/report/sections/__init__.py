"""The sections of the report on a fit, one to a file.

Each is built from the fit's `Results`. One that does not apply has no blocks, and so is left out of the page.
"""
