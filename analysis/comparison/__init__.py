"""Which model fits best, and how sure that is."""
