"""Learners that track a drifting quantity, and how sure they are of it."""
