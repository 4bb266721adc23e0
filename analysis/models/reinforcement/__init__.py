"""Learners that move each option's value toward its rewards."""
