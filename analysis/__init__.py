"""Trials in; models, fits, comparisons, studies and reports out. Needs no screen."""
