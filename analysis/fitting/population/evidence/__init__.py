"""Held-out population evidence: each person's likelihood, averaged over a population estimated without them."""
