"""Models: each a set of parameters and a few steps, from which everything else is compiled."""
