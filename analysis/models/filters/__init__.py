"""Bayesian filters: learners that track a drifting quantity together with their uncertainty about it."""
