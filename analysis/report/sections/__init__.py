"""The sections of the report on a fit, one to a file."""
