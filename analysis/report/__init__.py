"""The reports: their pages, figures and tables.

Each `*_report` module turns one command's results into a `Document`, and `document` turns that into files. The
`*_plot` and `*_plots` modules draw figures, in the look that `style` sets.
"""
